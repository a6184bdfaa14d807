#include "certs/jdks.hpp"

#include <glob.h>

#include <algorithm>

#include "base/handle.hpp"
#include "base/limits.hpp"
#include "base/paths/regions.hpp"
#include "base/text.hpp"

namespace postern::certs {

namespace {

using Paths = std::vector<std::filesystem::path>;

// `start` is taken as it is.
Paths matches_of(std::string_view start, std::string_view rest) {
    std::string pattern;
    for (const char letter : start) pattern.append(letter == '/' ? 0 : 1, '\\').append(1, letter);
    glob_t found{};
    const Handle<glob_t, ::globfree> owner(&found);
    if (::glob(pattern.append(rest).c_str(), 0, nullptr, &found) != 0) return {};
    return {found.gl_pathv, found.gl_pathv + std::min(found.gl_pathc, limits::jdks_in_a_folder)};
}

Paths stores_in(const Paths& homes) {
    Paths candidates;
    for (const auto& home : homes) {
        for (const char* name : {"lib/security/cacerts", "lib/security/jssecacerts", "jre/lib/security/cacerts"})
            candidates.push_back(home / name);
    }
    return existing_paths(candidates);
}

Paths jdk_on_path(const VariableLookup& lookup) {
    const char* search_path = lookup("PATH");
    for (const std::filesystem::path folder : split_list(search_path ? search_path : "", ':')) {
        if (const auto program = existing_paths({folder / "java"}); !program.empty())
            return {program.front().parent_path().parent_path()};
    }
    return {};
}

// The value of the line's variable, which may be null, and the rest of the line.
std::pair<const char*, std::string_view> split_start(std::string_view line, const VariableLookup& lookup) {
    if (line.starts_with('/')) return {"", line};
    const auto end = std::min(line.find('/'), line.size());
    const char* value = lookup(line.starts_with('~') ? "HOME" : std::string(line.substr(1, end - 1)).c_str());
    return {value && *value == '/' ? value : nullptr, line.substr(end)};
}

}  // namespace

std::map<std::filesystem::path, std::filesystem::path> java_store_files(const VariableLookup& lookup,
                                                                        const MovedFolders& moved) {
    std::map<std::filesystem::path, std::filesystem::path> files;
    const auto add = [&](const Paths& stores) {
        for (const auto& store : stores) files.try_emplace(store, store);
    };
    add(existing_paths(
        {"/etc/ssl/certs/java/cacerts", "/etc/pki/java/cacerts", "/var/lib/ca-certificates/java-cacerts"}));
    add(stores_in(jdk_on_path(lookup)));
    for (const auto line : split_list(jdk_list_files().front().content, '\n')) {
        const auto [start, rest] = split_start(line, lookup);
        if (line.starts_with('#') || !start) continue;
        add(stores_in(matches_of(start, rest)));
        const auto pattern = start + std::string(rest);
        for (const auto& [seen, real] : moved) {
            if (real.empty() || !is_within(pattern, seen)) continue;
            for (const auto& store : stores_in(matches_of(real, pattern.substr(seen.size())))) {
                if (is_within(store.native(), real)) files[seen + store.native().substr(real.size())] = store;
            }
        }
    }
    return files;
}

}  // namespace postern::certs
