#include "policy/loading/surroundings.hpp"

#include <cstdlib>

#include "base/error.hpp"
#include "base/process/outside_program.hpp"
#include "policy/loading/npm_registries.hpp"

namespace postern::policy {

PolicySurroundings::PolicySurroundings() : folders_(UserFolders::from_environment()), writable_{folders_.cache} {
    std::error_code error;
    workspace_ = std::filesystem::current_path(error);
    if (error) throw Error("cannot tell what the current folder is: " + error.message());
}

void PolicySurroundings::note_writable(const Layer& layer) {
    for (const auto* paths : {&layer.settings.files.write, &layer.settings.requests.write}) {
        for (const auto& path : *paths) writable_.push_back(path.value);
    }
    for (const auto& entry : layer.commands) note_writable(entry.layer);
}

bool PolicySurroundings::is_genuine_program(const std::string& word) const {
    const char* search_path = std::getenv("PATH");
    const auto file = find_program(word, search_path ? search_path : "/usr/bin:/bin", workspace_);
    return file && !WritablePlaces(workspace_, folders_.home, writable_).reach(*file);
}

PresetContext PolicySurroundings::preset_context() const {
    return {folders_, workspace_,
            [this] { return npm_registries(folders_, WritablePlaces(workspace_, folders_.home, writable_)); }};
}

}  // namespace postern::policy
