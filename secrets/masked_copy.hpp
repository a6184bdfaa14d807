#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "launcher/file_plan.hpp"
#include "proxy/masking/vault/vault.hpp"

namespace postern::secrets {

// What the command reads in the place of a `mask_file`: its content with the vault's placeholders. If the plan keeps
// the file or its tokens from the command, masking one of them does not bring the others back.
std::string masked_copy(const std::filesystem::path& path, std::string_view content, const masking::Vault& vault,
                        const launcher::FilePlan& plan);

}  // namespace postern::secrets
