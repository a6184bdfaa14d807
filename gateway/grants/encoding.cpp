#include "gateway/grants/encoding.hpp"

#include <boost/json/parse.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/error.hpp"

namespace postern::gateway {
namespace {

[[noreturn]] void throw_wrong_type(std::string_view key, std::string_view type) {
    throw Error(fmt::format("has no {} under '{}'", type, key));
}

std::string text_in(const boost::json::value& value, std::string_view key) {
    if (!value.is_string()) throw_wrong_type(key, "text");
    return std::string(value.get_string());
}

}  // namespace

std::optional<std::string> from_base64url(std::string_view text) {
    std::string standard(text);
    std::ranges::replace(standard, '-', '+');
    std::ranges::replace(standard, '_', '/');
    auto bytes = base64_decode(standard);
    if (!bytes || base64url_encode(*bytes) != text) return std::nullopt;
    return bytes;
}

JsonMembers::JsonMembers(std::string_view json) {
    boost::system::error_code error;
    root_ = std::make_unique<boost::json::value>(boost::json::parse(json, error));
    if (error || !root_->is_object()) throw Error("is not a JSON object");
}

JsonMembers::~JsonMembers() = default;

bool JsonMembers::has(std::string_view key) const {
    return root_->get_object().contains(key);
}

const boost::json::value& JsonMembers::member(std::string_view key) const {
    const auto* value = root_->get_object().if_contains(key);
    if (!value) throw Error(fmt::format("lacks '{}'", key));
    return *value;
}

std::string JsonMembers::text(std::string_view key) const {
    return text_in(member(key), key);
}

std::string JsonMembers::bytes(std::string_view key, std::size_t size) const {
    auto decoded = from_base64url(text(key));
    if (!decoded || decoded->size() != size) throw_wrong_type(key, fmt::format("{} bytes in base64url", size));
    return std::move(*decoded);
}

// RFC 7519, 2 lets times have fractions.
std::int64_t JsonMembers::number(std::string_view key) const {
    constexpr double largest = 1e15;
    boost::system::error_code error;
    const auto number = member(key).to_number<double>(error);
    if (error || !(std::abs(number) <= largest)) throw_wrong_type(key, "number");
    return static_cast<std::int64_t>(number);
}

std::vector<std::string> JsonMembers::texts(std::string_view key) const {
    if (!has(key)) return {};
    const auto* list = member(key).if_array();
    if (!list) return {text(key)};
    std::vector<std::string> result;
    for (const auto& item : *list) result.push_back(text_in(item, key));
    return result;
}

void JsonMembers::require_version(std::string_view key, int known) const {
    if (const auto version = number(key); version != known) {
        throw Error(fmt::format("has format version {}, and this postern knows only {}: upgrade it", version, known));
    }
}

}  // namespace postern::gateway
