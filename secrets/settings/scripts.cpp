#include "secrets/settings/scripts.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "launcher/plan/listing.hpp"

namespace postern::secrets {
namespace {

// Beside a bin folder, these tell conda, a virtual environment, Node.js, a JDK, pyenv and their like.
constexpr auto installation_marks = std::to_array<std::string_view>({"conda-meta", "pyvenv.cfg", "include", "libexec"});

bool is_in_home_only(const std::string& path, const launcher::FileLayout& layout) {
    const bool has_repository = !layout.git_top.empty() && !is_within(layout.home, layout.git_top);
    const auto& project = has_repository ? layout.git_top : layout.workspace;
    return std::ranges::any_of(layout.view.own_homes, [&](const auto& home) { return is_within(path, home); }) &&
           (!is_within(path, project) || is_within(layout.home, project)) &&
           layout.sight(path) == launcher::Sight::real;
}

bool is_installations_folder(const std::string& folder, const launcher::FileLayout& layout) {
    if (folder.ends_with("/shims") || (folder + '/').find("/node_modules/") != std::string::npos) return true;
    const auto prefix = parent_of(folder);
    const auto has = [&](std::string_view mark) { return ::access(join_path(prefix, mark).c_str(), F_OK) == 0; };
    return prefix != layout.home && !prefix.ends_with("/.local") && std::ranges::any_of(installation_marks, has);
}

// A small subfolder holds what the scripts share.
void add_bin_folder(const std::string& folder, std::set<std::string>& files) {
    std::size_t subfolders = 0;
    for (const auto& [name, type] : launcher::list_folder(folder).entries) {
        auto path = join_path(folder, name);
        if (type != launcher::EntryType::folder) {
            files.insert(std::move(path));
        } else if (name != ".git" && name != "__pycache__" && ++subfolders <= limits::script_subfolders) {
            const auto inner = launcher::list_folder(path).entries;
            if (inner.size() > limits::script_subfolder_entries) continue;
            for (const auto& entry : inner)
                if (entry.type != launcher::EntryType::folder) files.insert(join_path(path, entry.name));
        }
    }
}

std::set<std::string> program_places(const launcher::FileLayout& layout, Resolver& resolve) {
    std::set<std::string> places;
    // What links on PATH have led to.
    for (const auto& [path, why] : layout.view.opened)
        if (why == launcher::Opening::program && !layout.view.programs.contains(path)) places.insert(path);
    const char* const search_path = std::getenv("PATH");
    for (const auto named : split_list(search_path ? search_path : "", ':')) {
        // On WSL, each look at a folder of Windows takes milliseconds.
        if (!named.starts_with('/') || named.starts_with("/usr/") || named.starts_with("/mnt/c/")) continue;
        try {
            places.insert(resolve(named).path);
        } catch (const Error&) {
            continue;  // it is not open either
        }
    }
    return places;
}

Format format_by_interpreter(std::string_view path, std::string_view text) {
    if (!text.starts_with("#!")) {
        const auto format = format_of(path, text);
        return format == Format::ini ? Format::shell : format;
    }
    for (const auto word : split_list(text.substr(0, text.find('\n')), ' ')) {
        if (word.ends_with("sh")) return word.ends_with("fish") ? Format::fish : Format::shell;
    }
    return Format::code;
}

}  // namespace

std::vector<std::string> files_in_bin_folders(const launcher::FileLayout& layout, Resolver& resolve) {
    std::set<std::string> files;
    for (const auto& place : program_places(layout, resolve)) {
        if (!is_in_home_only(place, layout)) continue;
        if (std::error_code ignored; !std::filesystem::is_directory(place, ignored)) {
            files.insert(place);
        } else if (is_installations_folder(place, layout)) {
            files.insert(place + "/activate");  // where people export a virtual environment's keys
        } else {
            add_bin_folder(place, files);
        }
    }
    return {files.begin(), files.end()};
}

bool is_own_script(const std::string& resolved, const launcher::FileLayout& layout) {
    return is_in_home_only(resolved, layout) &&
           (resolved.ends_with("/activate") || !is_installations_folder(std::string(parent_of(resolved)), layout));
}

Format format_of_script(std::string_view path, std::string_view text) try {
    const auto format = format_by_interpreter(path, text);
    read_settings(format, text);
    return format;
} catch (const Error&) {
    return Format::code;
}

Content content_of_script(const std::string& path, std::optional<std::string_view> text) {
    if (!text || text->find('\0') != std::string_view::npos) return Content::no_text;
    return content_of(*text, format_of_script(path, *text), true);
}

}  // namespace postern::secrets
