#pragma once

#include <boost/json/value.hpp>

#include <filesystem>
#include <string>
#include <string_view>

namespace postern::run {

// An agent's settings file as one tree, whether it is JSON, with or without comments, or TOML. Both throw Error.
boost::json::value parse_settings_tree(const std::filesystem::path& file, std::string_view text);
std::string settings_tree_text(const std::filesystem::path& file, const boost::json::value& tree);

}  // namespace postern::run
