#pragma once

#include <sys/stat.h>

#include <string>
#include <string_view>
#include <vector>

#include "base/fd.hpp"

namespace postern::launcher {

// A file, link or folder as it was read.
struct EntryVersion {
    struct stat status{};  // all zero if it is missing
    std::string content;   // or a link's target

    bool exists() const { return status.st_mode != 0; }
    bool is_file() const { return S_ISREG(status.st_mode); }
    bool is_folder() const { return S_ISDIR(status.st_mode); }
    bool can_be_copied() const { return !exists() || is_file() || is_folder() || S_ISLNK(status.st_mode); }
    mode_t permissions() const { return status.st_mode & ACCESSPERMS; }
    bool has_status(const struct stat& other) const;  // as far as a write changes it
    bool equals(const EntryVersion& other) const;     // in kind and content
};

// One side of a FolderMirror. Commands write in both, so no link is followed. Paths are relative. Throws Error.
class SyncedFolder {
public:
    SyncedFolder() = default;
    explicit SyncedFolder(Fd top) : top_(std::move(top)) {}

    const Fd& top() const { return top_; }

    std::vector<std::string> list(const std::string& path) const;  // the paths in it; "" is the top
    struct stat status(const std::string& path) const;
    EntryVersion read(const std::string& path) const;

    // These take the entry as it was read, and leave in it what they wrote. append() returns what another writer
    // added before `text`.
    std::string append(const std::string& path, EntryVersion& entry, std::string_view text) const;
    void set_permissions(const std::string& path, EntryVersion& entry, mode_t permissions) const;

    // Throws if the entry has changed since. Returns false for a folder that is not empty, which stays.
    bool replace(const std::string& path, EntryVersion& entry, const EntryVersion& wanted, bool in_place) const;

    void rename(const std::string& path, const std::string& to) const;  // within its folder

private:
    Fd open_parent(std::string_view path, bool makes_missing = false) const;
    Fd open(const std::string& path, int flags) const;
    void expect(const std::string& path, const EntryVersion& entry) const;
    void write_by_draft(const std::string& path, const EntryVersion& entry, const EntryVersion& wanted) const;

    Fd top_;
};

}  // namespace postern::launcher
