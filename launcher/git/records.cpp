#include "launcher/git/records.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>

#include <cerrno>
#include <ctime>
#include <filesystem>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/paths/regions.hpp"

namespace postern::launcher {
namespace {

FileTime nanoseconds_of(const timespec& time) {
    return time.tv_sec * FileTime{1'000'000'000} + time.tv_nsec;
}

}  // namespace

FileTime file_clock() {
    timespec now{};
    checked(::clock_gettime(CLOCK_REALTIME_COARSE, &now), "cannot read the clock");
    return nanoseconds_of(now);
}

FileTime change_time(const struct stat& status) {
    return nanoseconds_of(status.st_ctim);
}

std::string file_stamp(const struct stat& status) {
    return fmt::format("{}:{}:{}", status.st_ino, status.st_size, change_time(status));
}

std::string settled_stamp(const struct stat& status, FileTime before) {
    const FileTime tick = status.st_ctim.tv_nsec == 0 ? nanoseconds_of({2, 0}) : 0;  // some count in seconds
    return change_time(status) + tick < before ? file_stamp(status) : "";
}

std::optional<std::string> read_regular_file(const std::string& path, std::size_t most_bytes) {
    struct stat status{};
    if (::stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
    const Fd file(checked(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC), "cannot read " + path));
    return read_all(file.get(), most_bytes, path);
}

void overwrite(const Fd& file, std::string_view content, const std::string& name) {
    checked(::lseek(file.get(), 0, SEEK_SET), "cannot write " + name);
    write_all(file.get(), content, name);
    checked(::ftruncate(file.get(), static_cast<off_t>(content.size())), "cannot write " + name);
}

RecordFile::RecordFile(const std::string& path) : path_(path) {
    const auto open = [&] { return ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600); };
    file_.reset(open());
    if (!file_ && errno == ENOENT) {
        std::error_code ignored;
        const std::filesystem::path folder(parent_of(path));
        if (std::filesystem::create_directories(folder, ignored))
            std::filesystem::permissions(folder, std::filesystem::perms::owner_all, ignored);
        file_.reset(open());
    }
    if (file_ && TEMP_FAILURE_RETRY(::flock(file_.get(), LOCK_EX)) != 0) file_.reset();
}

std::vector<std::string> RecordFile::read() const {
    std::vector<std::string> records;
    if (!file_) return records;
    checked(::lseek(file_.get(), 0, SEEK_SET), "cannot read " + path_);
    const auto text = read_all(file_.get(), limits::git_index_bytes, path_);
    for (std::size_t start = 0, end = 0; (end = text.find('\0', start)) != std::string::npos; start = end + 1)
        records.push_back(text.substr(start, end - start));
    return records;
}

void RecordFile::write(const std::vector<std::string>& records) const {
    std::string text;
    for (const auto& record : records) text.append(record).push_back('\0');
    if (file_) overwrite(file_, text, path_);
}

}  // namespace postern::launcher
