#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "policy/source.hpp"

namespace postern::policy {

struct YamlNode {
    enum class Kind : std::uint8_t { null, text, list, map };

    Kind kind = Kind::null;
    bool is_flow = false;    // written in [] or {}
    bool is_shared = false;  // has an anchor, or is an alias
    unsigned line = 0;       // from 1
    std::size_t offset = 0;  // in clean_yaml() of the file
    std::string_view file;
    Source::Kind file_kind = Source::Kind::file;
    std::string text;             // of a null, "~" if it was written so
    std::vector<YamlNode> items;  // of a map, each key and then its value

    Source source() const;
    [[noreturn]] void fail(std::string_view why) const;
};

// An error that already says where it is.
class PlacedError : public Error {
public:
    using Error::Error;
};

// Without a byte order mark, with \n for every kind of line end, and with spaces for the no-break ones of web pages.
std::string clean_yaml(std::string_view text);

// Parses one document within the limits, refusing repeated keys. `file` must outlive the result.
YamlNode parse_yaml(std::string_view text, std::string_view file, Source::Kind file_kind = Source::Kind::file);

// `text` as a YAML value that is safe in any place: in quotes if it needs them.
std::string yaml_value(const std::string& text);

}  // namespace postern::policy
