#pragma once

#include <boost/json/value.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace postern::policy {

// A JSON value with its dotted name. One that is missing reads as empty, and one of the wrong type throws Error.
struct JsonSetting {
    const boost::json::value& value;
    std::string name;

    JsonSetting member(std::string_view key) const;
    std::string text() const;
    std::vector<JsonSetting> items() const;

    // Trimmed, and without the empty ones. With a `key`, an item may be an object that has its text there.
    std::vector<std::string> texts(std::string_view key = {}) const;
};

}  // namespace postern::policy
