#include "policy/layers/preset_entries.hpp"

#include <algorithm>
#include <string>

#include "policy/layers/preset_files.hpp"
#include "policy/layers/self_hosted.hpp"

namespace postern::policy {
namespace {

// In a built-in preset, a line that starts with a letter starts an entry. A test compares this with the parser.
std::string lines_of_entries(std::string_view text, std::initializer_list<std::string_view> keys) {
    std::string kept;
    for (bool is_wanted = false; !text.empty();) {
        const auto line = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
        text.remove_prefix(line.size());
        if (line.front() >= 'a' && line.front() <= 'z')
            is_wanted = std::ranges::count(keys, line.substr(0, line.find(':'))) > 0;
        if (is_wanted) kept += line;
    }
    return kept;
}

}  // namespace

YamlNode preset_entries(std::string_view name, std::initializer_list<std::string_view> keys) {
    auto file = find_preset(without_host(name));
    if (file.path.empty()) file.text = lines_of_entries(file.text, keys);
    const auto is_mentioned = [&](std::string_view key) { return file.text.find(key) != std::string::npos; };
    return std::ranges::any_of(keys, is_mentioned) ? file.parse(name) : YamlNode();
}

}  // namespace postern::policy
