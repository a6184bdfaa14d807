#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "launcher/plan/layout.hpp"
#include "secrets/formats/format.hpp"
#include "secrets/settings/screening.hpp"

// The user's own scripts, such as a wrapper in ~/bin that exports a key.
namespace postern::secrets {

// The files that PATH has opened in the home folder, other than those of installations. Some are links.
std::vector<std::string> files_in_bin_folders(const launcher::FileLayout& layout, Resolver& resolve);

// For where such a link leads.
bool is_own_script(const std::string& resolved, const launcher::FileLayout& layout);

// One in which `text` parses, since a script must still run.
Format format_of_script(std::string_view path, std::string_view text);

Content content_of_script(const std::string& path, std::optional<std::string_view> text);

}  // namespace postern::secrets
