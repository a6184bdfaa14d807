#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "proxy/masking/vault/keyring.hpp"

namespace postern::secrets {

// What group 1 of a `mask_file` pattern matches in `content`, in order. Throws Error.
std::vector<masking::Secret> secrets_in_file(const std::shared_ptr<const policy::SecretSpec>& spec,
                                             std::string_view content);

// What the first group of `pattern` matches in `content`, without quotes round it. Throws Error for a bad pattern.
std::vector<std::string_view> first_groups(const std::string& pattern, std::string_view content);

// As in _authToken=${NPM_TOKEN}: the file's reader fills it in.
bool is_variable_in_file(std::string_view value);

bool is_json_text(std::string_view content);

}  // namespace postern::secrets
