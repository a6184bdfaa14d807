#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/paths/user_folders.hpp"
#include "policy/layers/presets.hpp"

namespace postern::policy {

// What loading a policy needs to know of this machine's programs.
class PolicySurroundings {
public:
    PolicySurroundings();

    const UserFolders& folders() const { return folders_; }
    const std::filesystem::path& workspace() const { return workspace_; }

    // No program is believed that lies where this layer lets a command write.
    void note_writable(const Layer& layer);

    bool is_genuine_program(const std::string& word) const;

    PresetContext preset_context() const;  // refers to this object

private:
    UserFolders folders_;
    std::filesystem::path workspace_;
    std::vector<std::filesystem::path> writable_;
};

}  // namespace postern::policy
