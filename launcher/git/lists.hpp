#pragma once

#include <string_view>
#include <vector>

#include "base/embedded_file.hpp"

namespace postern::launcher {

std::span<const EmbeddedFile> protection_lists();  // as built in

struct ListEntry {
    std::string_view name;
    std::string_view condition;  // the rest of its line
};

// configs/git-settings.txt and configs/protected-files.txt, which explain their conditions.
const std::vector<ListEntry>& harmless_git_settings();
const std::vector<ListEntry>& protected_files();

}  // namespace postern::launcher
