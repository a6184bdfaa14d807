#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace postern::launcher {

enum class EntryType : std::uint8_t { file, folder, link };  // `file` is anything else

struct FolderEntry {
    std::string name;
    EntryType type = EntryType::file;
};

struct Listing {
    std::vector<FolderEntry> entries;
    bool complete = false;  // so is that of a missing folder
};

// At most limits::listed_names. A folder that cannot be read gives none, so use it to open things and never to hide.
Listing list_folder(const std::string& path);

}  // namespace postern::launcher
