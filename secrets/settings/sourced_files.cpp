#include "secrets/settings/sourced_files.hpp"

#include <glob.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <span>
#include <utility>

#include "base/credentials/credentials.hpp"
#include "base/handle.hpp"
#include "base/limits.hpp"
#include "base/paths/regions.hpp"
#include "base/text.hpp"

namespace postern::secrets {
namespace {

// In a substitution, these lead to the script's own folder.
constexpr auto own_folder_idioms =
    std::to_array<std::string_view>({"dirname", "BASH_SOURCE%", "BASH_SOURCE[0]%", "${0:", "${0%"});

// A wildcard counts only in the last name, so that no tree is walked.
void add_matches(const std::string& pattern, std::vector<std::string>& paths) {
    if (!pattern.starts_with('/') || pattern.find_first_of("*?[") < pattern.rfind('/')) return;
    if (pattern.find_first_of("*?[{") == std::string::npos) {
        paths.push_back(pattern);
        return;
    }
    glob_t found{};
    const Handle<glob_t, ::globfree> own(&found);
    if (std::ranges::count(pattern, '{') > 2 || ::glob(pattern.c_str(), GLOB_BRACE, nullptr, &found) != 0) return;
    for (const char* path : std::span(found.gl_pathv, found.gl_pathc)) paths.emplace_back(path);
}

}  // namespace

std::vector<std::string> SourcedFiles::named_in(const Settings& settings, Shell shell, std::string_view script) {
    std::vector<std::string> paths;
    const char* list = nullptr;  // the items of one loop or array share their name
    for (const Setting& setting : settings) {
        const auto patterns = expand(setting.value, shell, script);
        if (setting.role == Setting::Role::sourced_file) {
            for (const auto& pattern : patterns) add_matches(pattern, paths);
        } else if (!patterns.empty()) {
            auto& values = variables_[std::string(setting.name)];
            if (std::exchange(list, setting.name.data()) != setting.name.data()) values.clear();
            if (values.size() < limits::sourced_files) values.insert(values.end(), patterns.begin(), patterns.end());
        }
    }
    return paths;
}

std::vector<std::string> SourcedFiles::credential_files_in(const Settings& settings, Shell shell,
                                                           std::string_view script) const {
    std::vector<std::string> paths;
    for (const Setting& setting : settings) {
        for (const std::string_view reading : {"(cat ", "(<", "`cat "}) {
            const auto start = setting.value.find(reading);
            if (start == std::string_view::npos || !is_credential_name(setting.name)) continue;
            const auto rest = trimmed(setting.value.substr(start + reading.size()));
            auto word = std::string(rest.substr(0, rest.find_first_of(" |)`")));
            std::erase_if(word, [](char letter) { return letter == '"' || letter == '\''; });
            for (const auto& pattern : expand(word, shell, script)) add_matches(pattern, paths);
        }
    }
    return paths;
}

SourcedFiles::Patterns SourcedFiles::expand(std::string_view word, Shell shell, std::string_view script) const {
    const bool is_in_home = word.starts_with("~/");
    Patterns patterns{is_in_home ? home_ : ""};
    for (const auto& [text, is_literal] : parts_of_word(word.substr(is_in_home ? 1 : 0), shell)) {
        const auto ends = is_literal ? Patterns{std::string(text)} : values_of(text, shell, script);
        Patterns longer;
        for (const auto& start : patterns) {
            for (const auto& end : ends)
                if (longer.size() < limits::sourced_files && start.size() + end.size() < PATH_MAX)
                    longer.push_back(start + end);
        }
        patterns = std::move(longer);
    }
    return patterns;
}

SourcedFiles::Patterns SourcedFiles::values_of(std::string_view expansion, Shell shell, std::string_view script) const {
    if (std::ranges::any_of(own_folder_idioms, [&](auto idiom) { return expansion.find(idiom) != std::string::npos; }))
        return {std::string(parent_of(script))};
    const bool has_braces = expansion.starts_with("${") && expansion.ends_with('}');
    const auto inner = has_braces ? expansion.substr(2, expansion.size() - 3) : expansion.substr(1);
    const std::string name(inner.substr(0, inner.find_first_of(":-=[")));
    if (name == "HOME") return {home_};
    if (name == "__fish_config_dir") return {home_ + "/.config/fish"};
    if (const auto known = variables_.find(name); known != variables_.end()) return known->second;
    if (const char* const value = std::getenv(name.c_str()); value && *value) return {value};
    const auto sign = inner.find_first_of("-=");
    return has_braces && sign <= name.size() + 1 ? expand(inner.substr(sign + 1), shell, script) : Patterns();
}

}  // namespace postern::secrets
