#pragma once

#include <string>
#include <string_view>

namespace postern {

// The first "user:password@" or "token@" of a URL in `text`, as a part of `text`; empty if there is none.
std::string_view find_url_login(std::string_view text);

// A settings file such as .npmrc, .yarnrc.yml or pip.conf without its tokens and passwords. References to variables,
// as in _authToken=${NPM_TOKEN}, stay. The fence shows such copies of the usual files by itself.
std::string without_tokens(std::string_view settings);

}  // namespace postern
