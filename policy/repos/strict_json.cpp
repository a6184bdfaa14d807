#include "policy/repos/strict_json.hpp"

#include <boost/json/parse.hpp>

#include "base/error.hpp"

namespace postern::policy {
namespace {

// In valid JSON, each colon outside a string follows a key.
std::size_t keys_written(std::string_view text) {
    std::size_t count = 0;
    bool quoted = false;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] == '"') quoted = !quoted;
        if (text[at] == ':' && !quoted) ++count;
        if (text[at] == '\\') ++at;
    }
    return count;
}

std::size_t keys_kept(const boost::json::value& value) {
    std::size_t count = 0;
    if (const auto* object = value.if_object()) {
        for (const auto& member : *object) count += 1 + keys_kept(member.value());
    } else if (const auto* list = value.if_array()) {
        for (const auto& item : *list) count += keys_kept(item);
    }
    return count;
}

}  // namespace

boost::json::object parse_strict_object(std::string_view text) {
    boost::system::error_code error;
    auto value = boost::json::parse(text, error);
    if (error || !value.is_object()) throw Error("it is not one JSON object");
    if (keys_kept(value) != keys_written(text)) throw Error("its JSON has a key twice");
    return std::move(value.get_object());
}

}  // namespace postern::policy
