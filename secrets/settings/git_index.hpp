#pragma once

#include <string>
#include <string_view>

namespace postern::secrets {

// Whether git tracks the file at the resolved `path` with just this content, which the command can then read from the
// repository anyway. It goes by the content's hash, so a command gains nothing by adding a copy to the index.
bool is_in_git_index(const std::string& path, std::string_view content);

}  // namespace postern::secrets
