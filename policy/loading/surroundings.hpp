#pragma once

#include <filesystem>
#include <vector>

#include "policy/layers/presets.hpp"
#include "policy/site.hpp"

namespace postern::policy {

// What loading a policy needs to know of this machine's programs.
class PolicySurroundings {
public:
    explicit PolicySurroundings(Site site = Site::here()) : site_(std::move(site)) {}

    const UserFolders& folders() const { return site_.folders; }
    const std::filesystem::path& workspace() const { return site_.workspace; }

    // No program is believed that lies where this layer lets a command write.
    void note_writable(const Layer& layer);

    WritablePlaces writable_places() const;

    PresetContext preset_context() const;  // refers to this object

private:
    Site site_;
    std::vector<std::filesystem::path> writable_;
};

}  // namespace postern::policy
