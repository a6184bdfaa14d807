#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/fd.hpp"

namespace postern::launcher {

// Nanoseconds on the clock that files' times come from. No command can set a file's change time.
using FileTime = std::int64_t;
FileTime file_clock();
FileTime change_time(const struct stat& status);

// Differs whenever the file does.
std::string file_stamp(const struct stat& status);

// The same, but empty if the file could change again within its clock's tick and keep the stamp. `before` is a time
// from before `status` was taken.
std::string settled_stamp(const struct stat& status, FileTime before);

// Never blocks, and gives nothing for what is missing or no regular file. Throws Error if it cannot be read.
std::optional<std::string> read_regular_file(const std::string& path, std::size_t most_bytes);

// Replaces a file's content in place, so that whatever is mounted on it stays. Throws Error.
void overwrite(const Fd& file, std::string_view content, const std::string& name);

// Strings in a file of postern's state folder, which is locked for as long as this lives. Where there is no such
// folder to write, it is always empty.
class RecordFile {
public:
    explicit RecordFile(const std::string& path);

    explicit operator bool() const { return static_cast<bool>(file_); }
    std::vector<std::string> read() const;
    void write(const std::vector<std::string>& records) const;

private:
    std::string path_;
    Fd file_;
};

}  // namespace postern::launcher
