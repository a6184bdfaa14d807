#include "policy/import/json_setting.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"

namespace postern::policy {

JsonSetting JsonSetting::member(std::string_view key) const {
    static const boost::json::value missing;
    const auto* found = value.is_object() ? value.get_object().if_contains(key) : nullptr;
    return {found ? *found : missing, name.empty() ? std::string(key) : fmt::format("{}.{}", name, key)};
}

std::string JsonSetting::text() const {
    if (!value.is_string() && !value.is_null()) throw Error(printable(name) + " should be a string");
    return value.is_null() ? "" : std::string(value.get_string());
}

std::vector<JsonSetting> JsonSetting::items() const {
    if (value.is_null()) return {};
    if (!value.is_array()) throw Error(printable(name) + " should be a list");
    std::vector<JsonSetting> result;
    for (const auto& item : value.get_array()) result.push_back({item, name});
    return result;
}

std::vector<std::string> JsonSetting::texts(std::string_view key) const {
    std::vector<std::string> result;
    for (const auto& item : items()) {
        const auto inner = item.member(key);
        result.emplace_back(trimmed((inner.value.is_null() ? item : inner).text()));
    }
    std::erase(result, "");
    return result;
}

}  // namespace postern::policy
