#pragma once

#include <string>
#include <vector>

#include "launcher/plan/listing.hpp"

namespace postern::launcher {

struct FileLayout;
struct MountList;

// A shut folder in which something is open is covered by its outline: a tree in memory with the same names. Each name
// is a stub that nobody may open, a link, a folder on the way, or the place for a mount. This is one of its folders.
struct OutlineFolder {
    std::string name;  // among the outlines: the number of the shut folder's mount, and the way down from there
    std::string path;  // the real one
    bool is_listable = false;
    bool keeps_links = false;         // if not, a link becomes a stub too
    std::vector<FolderEntry> places;  // and the links that are open
    std::vector<FolderEntry> names;   // all that the real folder has
};

// Fills in `list.outlines`, and takes out the mounts that a link in an outline replaces.
void add_outlines(const FileLayout& layout, MountList& list);

}  // namespace postern::launcher
