#pragma once

#include <string>
#include <string_view>

namespace postern {

// A settings file such as .npmrc, .yarnrc.yml or pip.conf without its tokens and passwords. References to variables,
// as in _authToken=${NPM_TOKEN}, stay. The fence shows such copies of the usual files by itself.
std::string without_tokens(std::string_view settings);

}  // namespace postern
