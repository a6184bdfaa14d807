#pragma once

#include <string_view>

#include "secrets/settings/filter.hpp"

namespace postern::secrets {

// Whether `text`, of the file at `path`, has a credential that `seen` lacks. What is no text may have any.
bool gains_credential(const SettingsFilter& filter, std::string_view path, std::string_view text,
                      std::string_view seen);

}  // namespace postern::secrets
