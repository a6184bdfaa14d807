#include "gateway/grants/login.hpp"

#include "base/text.hpp"
#include "gateway/grants/encoding.hpp"

namespace postern::gateway {
namespace {

constexpr std::string_view plain_user_name = "grant";

}  // namespace

GatewayLogin GatewayLogin::parse(std::string_view text) {
    const std::size_t colon = text.find(':');
    GatewayLogin login{std::string(text.substr(colon + 1))};
    if (colon == std::string_view::npos || !text.starts_with(plain_user_name)) return login;
    for (const auto part : split_list(text.substr(0, colon).substr(plain_user_name.size()), '.')) {
        if (auto placeholder = from_base64url(part)) login.placeholders.push_back(*std::move(placeholder));
    }
    return login;
}

std::string GatewayLogin::text() const {
    std::string text(plain_user_name);
    for (const auto& placeholder : placeholders) text.append(".").append(base64url_encode(placeholder));
    return text.append(":").append(token);
}

}  // namespace postern::gateway
