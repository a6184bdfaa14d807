#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/paths/user_folders.hpp"
#include "policy/layers/layer.hpp"

namespace postern::policy {

Layer layer_of_file(const std::filesystem::path& file, std::string_view text, const std::string& name,
                    const PathBase& base);

bool is_same_file(const std::filesystem::path& one, const std::filesystem::path& other);

// The administrator's policy and the user's, lowest first. If HOME or XDG_CONFIG_HOME lead away from the account's own,
// its lock and deny rules lie between the two. `given` are the files of --policy. Throws Error.
std::vector<Layer> base_layers(const UserFolders& folders, const PathBase& base, std::span<const std::string> given);

// Under `options: false` in one of `lower`, a variable must not have postern believe what a command could have written.
// Throws Error if `folder`, one of postern's own, is not at `usual` in the account's home and lies in such a place.
void refuse_planted_folder(std::span<const Layer> lower, const std::filesystem::path& folder, std::string_view usual,
                           const std::filesystem::path& workspace);

}  // namespace postern::policy
