#include "launcher/git/lists.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace postern::launcher {

namespace {

std::vector<ListEntry> read_protection_list(std::string_view file_name) {
    const auto files = protection_lists();
    std::vector<ListEntry> entries;
    for (const auto line : split_list(std::ranges::find(files, file_name, &EmbeddedFile::name)->content, '\n')) {
        const auto name = line.substr(0, line.find(' '));
        if (!line.starts_with('#')) entries.push_back({name, trimmed(line.substr(name.size()))});
    }
    return entries;
}

}  // namespace

const std::vector<ListEntry>& harmless_git_settings() {
    static const auto entries = read_protection_list("git-settings.txt");
    return entries;
}

const std::vector<ListEntry>& protected_files() {
    static const auto entries = read_protection_list("protected-files.txt");
    return entries;
}

}  // namespace postern::launcher
