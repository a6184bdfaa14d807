#include "audit/audit_file.hpp"

#include <boost/algorithm/hex.hpp>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <utility>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/kernel_files.hpp"
#include "base/limits.hpp"
#include "base/random.hpp"
#include "base/timed_write.hpp"

namespace postern::audit {
namespace {

std::string new_run_id() {
    return boost::algorithm::hex_lower(random_bytes(8));
}

Fd open_to_append(const std::string& path) {
    Fd descriptor(::open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY, 0600));
    if (!descriptor) throw_errno("cannot write the audit log " + path);
    return descriptor;
}

// Where the file's unfinished last line stops, or 0 if it has none.
off_t unfinished_line_end(int descriptor) {
    struct stat status{};
    if (::fstat(descriptor, &status) < 0 || !S_ISREG(status.st_mode) || status.st_size == 0) return 0;
    const Fd reader(::open(descriptor_path(descriptor).c_str(), O_RDONLY | O_CLOEXEC));
    char last = '\n';
    return ::pread(reader.get(), &last, 1, status.st_size - 1) == 1 && last != '\n' ? status.st_size : 0;
}

bool ends_torn(int descriptor) {
    const auto end = unfinished_line_end(descriptor);
    if (end == 0) return false;
    // Another run may be in the middle of a write. Setting the time waits for the lock that the kernel holds for it.
    ::futimens(descriptor, nullptr);
    return unfinished_line_end(descriptor) == end;
}

bool is_named_file(int descriptor) {
    struct stat status{};
    return ::fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) && status.st_nlink > 0;
}

// Whether a write may wait for some program to read.
bool depends_on_reader(int descriptor) {
    struct stat status{};
    return ::fstat(descriptor, &status) != 0 || S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) ||
           (S_ISCHR(status.st_mode) && ::isatty(descriptor) != 0);
}

}  // namespace

AuditFile::AuditFile(Fd descriptor, std::string name, Open open)
    : name_(std::move(name)), open_(std::move(open)), run_id_(new_run_id()) {
    adopt(std::move(descriptor));
}

std::shared_ptr<AuditFile> AuditFile::open(const std::filesystem::path& path) {
    return std::make_shared<AuditFile>(open_to_append(path), path.native(), [path] { return open_to_append(path); });
}

void AuditFile::limit_size(std::uint64_t detail_bytes, std::uint64_t most_bytes) {
    detail_bytes_ = detail_bytes;
    most_bytes_ = most_bytes;
}

void AuditFile::keep_as_heading(std::string_view lines) {
    const std::scoped_lock lock(mutex_);
    heading_ += lines;
}

void AuditFile::reopen() {
    auto descriptor = open_();
    const std::scoped_lock lock(mutex_);
    adopt(std::move(descriptor));
}

bool AuditFile::append(std::string_view lines) {
    const std::scoped_lock lock(mutex_);
    if (!sound()) return false;
    try {
        write(lines);
        // Looking afterwards leaves no moment in which a deletion could take these lines along unnoticed.
        if (had_name_ && !is_named_file(descriptor_.get())) {
            if (open_) adopt(open_());
            if (!is_named_file(descriptor_.get())) throw Error("the audit log " + name_ + " was deleted");
            write(heading_ + std::string(lines));
        }
        if (written_ > most_bytes_) {
            throw Error(fmt::format("this run has added {} MiB to the audit log {}, which is the limit",
                                    most_bytes_ >> 20U, name_));
        }
    } catch (const Error& error) {
        failure_ = error.what();
        sound_.store(false, std::memory_order_release);
    }
    return sound();
}

void AuditFile::adopt(Fd descriptor) {
    descriptor_ = std::move(descriptor);
    had_name_ = is_named_file(descriptor_.get());
    has_reader_ = !had_name_ && depends_on_reader(descriptor_.get());
    line_is_torn_ = ends_torn(descriptor_.get());
}

void AuditFile::write(std::string_view lines) {
    // What a full disk or a crash left behind must not swallow the first line.
    if (std::exchange(line_is_torn_, false)) write("\n");
    const auto name = "the audit log " + name_;
    if (!has_reader_) {
        write_all(descriptor_.get(), lines, name);
    } else if (!write_unless_stuck(descriptor_.get(), lines, limits::audit_write_time, name)) {
        throw Error(fmt::format("nobody has read {} for {} s", name, limits::audit_write_time.count()));
    }
    written_ += lines.size();
}

std::string AuditFile::failure() const {
    const std::scoped_lock lock(mutex_);
    return failure_;
}

}  // namespace postern::audit
