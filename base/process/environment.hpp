#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace postern {

using Environment = std::map<std::string, std::string, std::less<>>;

// postern's own. Of a repeated name the first counts, as for getenv().
Environment current_environment();

// Removes the variables that look like credentials, but for those in `pass`. Returns their names, sorted.
std::vector<std::string> withhold_credentials(Environment& environment, const std::vector<std::string>& pass);

}  // namespace postern
