#pragma once

#include <filesystem>
#include <vector>

#include "base/refused_file.hpp"
#include "launcher/plan/layout.hpp"

namespace postern::run {

// The authorities that a project's .npmrc names as its `cafile`. postern neither trusts nor opens them for that.
std::vector<std::filesystem::path> project_authorities(const launcher::FileLayout& layout);

// If the refused read was of one of them, names the fix that both opens and trusts it. --show would only open it.
void advise_on_authority(RefusedFile& file, const std::vector<std::filesystem::path>& authorities);

}  // namespace postern::run
