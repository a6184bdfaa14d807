#include "run/agents/settings_tree.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>
#include <toml++/toml.h>

#include <sstream>

#include "base/byte_order_mark.hpp"
#include "base/error.hpp"
#include "base/text.hpp"

namespace postern::run {
namespace {

toml::table toml_table_of(const boost::json::object& object);

// Calls `add` with the value, unless TOML has none like it.
void add_as_toml(const boost::json::value& value, const auto& add);

toml::array toml_array_of(const boost::json::array& items) {
    toml::array array;
    for (const auto& item : items) add_as_toml(item, [&](auto node) { array.push_back(std::move(node)); });
    return array;
}

toml::table toml_table_of(const boost::json::object& object) {
    toml::table table;
    for (const auto& member : object)
        add_as_toml(member.value(), [&](auto node) { table.insert(std::string(member.key()), std::move(node)); });
    return table;
}

void add_as_toml(const boost::json::value& value, const auto& add) {
    if (value.is_object()) add(toml_table_of(value.get_object()));
    if (value.is_array()) add(toml_array_of(value.get_array()));
    if (value.is_string()) add(std::string(value.get_string()));
    if (value.is_bool()) add(value.get_bool());
    if (value.is_int64()) add(value.get_int64());
    if (value.is_double()) add(value.get_double());
}

// JavaScript writes half a surrogate pair where it has cut a text short, and JSON parsers refuse that.
std::string without_half_pairs(std::string json) {
    const auto starts_half = [&](std::size_t at, std::string_view digits) {
        return at + 6 <= json.size() && json.compare(at, 2, "\\u") == 0 && to_lower(json[at + 2]) == 'd' &&
               digits.find(to_lower(json[at + 3])) != std::string_view::npos;
    };
    for (auto at = json.find('\\'); at != std::string::npos; at = json.find('\\', at + 2)) {
        if (starts_half(at, "89ab") && starts_half(at + 6, "cdef")) {
            at += 6;
        } else if (starts_half(at, "89abcdef")) {
            json.replace(at + 2, 4, "fffd");
        }
    }
    return json;
}

std::string json_of_toml(std::string_view text) try {
    std::ostringstream json;
    json << toml::json_formatter(toml::parse(text));
    return json.str();
} catch (const toml::parse_error& error) {
    throw Error(fmt::format("line {} is not TOML", error.source().begin.line));
}

}  // namespace

boost::json::value parse_settings_tree(const std::filesystem::path& file, std::string_view text) {
    const auto json = file.extension() == ".toml" ? json_of_toml(text)
                                                  : without_half_pairs(std::string(without_byte_order_mark(text)));
    if (trimmed(json).empty()) return boost::json::object();
    boost::system::error_code error;
    constexpr std::size_t deepest = 200;
    auto tree = boost::json::parse(json, error, {},
                                   {.max_depth = deepest, .allow_comments = true, .allow_trailing_commas = true});
    if (error || !tree.is_object()) throw Error("it is not a JSON object");
    return tree;
}

std::string settings_tree_text(const std::filesystem::path& file, const boost::json::value& tree) {
    if (file.extension() != ".toml") return boost::json::serialize(tree) + '\n';
    std::ostringstream text;
    text << toml_table_of(tree.as_object()) << '\n';
    return text.str();
}

}  // namespace postern::run
