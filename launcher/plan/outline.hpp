#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

namespace postern::launcher {

struct FileLayout;
struct MountList;

// A shut folder in which something is open is covered by its outline: a tree in memory with the same names. Each name
// is a stub that nobody may open, a link, a folder on the way, or the place for a mount.
struct OutlineEntry {
    enum class Kind : std::uint8_t { listable, unlistable, folder_stub, file_stub, link, folder_place, file_place };

    std::size_t mount = 0;  // of the shut folder
    std::string path;       // the real one
    Kind kind = Kind::file_stub;
    std::string target;  // of a link

    bool is_stub() const { return kind == Kind::folder_stub || kind == Kind::file_stub; }
};

// Fills in `list.outlines`, and takes out the mounts that a link in an outline replaces.
void add_outlines(const FileLayout& layout, MountList& list);

}  // namespace postern::launcher
