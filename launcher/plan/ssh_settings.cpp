#include "launcher/plan/ssh_settings.hpp"

#include <glob.h>

#include <algorithm>
#include <span>

#include "base/handle.hpp"
#include "base/paths/path_resolver.hpp"
#include "base/text.hpp"

namespace postern::launcher {
namespace {

std::vector<std::string> included_by_ssh(std::string_view settings) {
    constexpr std::string_view keyword = "include";
    std::vector<std::string> files;
    for (const auto line : split_list(settings, '\n')) {
        if (!equals_ignoring_case(line.substr(0, keyword.size()), keyword)) continue;
        for (const auto pattern : split_list(line.substr(keyword.size()), ' ')) {
            glob_t found{};
            const Handle<glob_t, ::globfree> own(&found);
            if (::glob(join_path("/etc/ssh", pattern).c_str(), 0, nullptr, &found) != 0) continue;
            for (const char* file : std::span(found.gl_pathv, found.gl_pathc)) files.emplace_back(file);
        }
    }
    return files;
}

void copy_ssh_includes(std::string_view settings, FileLayout& layout) {
    for (const auto& file : included_by_ssh(settings)) {
        const auto path = Resolver()(file).path;
        const bool copied = std::ranges::any_of(layout.copies, [&](const auto& copy) { return copy.path == path; });
        if (copied || layout.hidden.at(path)) continue;
        if (const auto text = read_settings_file(path)) {
            layout.copies.push_back({path, *text});
            copy_ssh_includes(*text, layout);
        }
    }
}

}  // namespace

void copy_ssh_settings(FileLayout& layout) {
    copy_ssh_includes(read_settings_file("/etc/ssh/ssh_config").value_or(""), layout);
}

}  // namespace postern::launcher
