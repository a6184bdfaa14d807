#pragma once

#include <boost/json/object.hpp>

#include <string_view>

namespace postern::policy {

// Throws Error unless the text is one JSON object in which no key comes twice: parsers differ on which one counts.
boost::json::object parse_strict_object(std::string_view text);

}  // namespace postern::policy
