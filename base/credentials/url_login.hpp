#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace postern {

// One URL, which needs no scheme, with `replacement` in the place of its "user:password@" or "user@".
std::string replace_url_login(std::string_view url, std::string_view replacement);

// Each "user:password@" or "token@" of the URLs in `text`, as parts of `text`. A user's name alone is left out.
std::vector<std::string_view> find_url_logins(std::string_view text);

}  // namespace postern
