#include "audit/audit_file.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "base/error.hpp"
#include "base/files.hpp"

namespace postern::audit {
namespace {

std::string new_run_id() {
    std::uint64_t bits = 0;
    checked(::getrandom(&bits, sizeof bits, 0), "cannot get random bytes");
    return fmt::format("{:016x}", bits);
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
    const Fd reader(::open(fmt::format("/proc/self/fd/{}", descriptor).c_str(), O_RDONLY | O_CLOEXEC));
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

}  // namespace

AuditFile::AuditFile(Fd descriptor, std::string name)
    : descriptor_(std::move(descriptor)), name_(std::move(name)), run_id_(new_run_id()) {
    // What a full disk or a crash left behind must not swallow this run's first line.
    if (ends_torn(descriptor_.get())) append("\n");
}

std::shared_ptr<AuditFile> AuditFile::open(const std::filesystem::path& path) {
    return std::make_shared<AuditFile>(open_to_append(path), path.native());
}

void AuditFile::reopen() {
    auto descriptor = open_to_append(name_);
    const std::scoped_lock lock(mutex_);
    descriptor_ = std::move(descriptor);
}

bool AuditFile::append(std::string_view lines) {
    const std::scoped_lock lock(mutex_);
    if (!sound()) return false;
    try {
        write_all(descriptor_.get(), lines, "the audit log " + name_);
    } catch (const Error& error) {
        failure_ = error.what();
        sound_.store(false, std::memory_order_release);
    }
    return sound();
}

std::string AuditFile::failure() const {
    const std::scoped_lock lock(mutex_);
    return failure_;
}

}  // namespace postern::audit
