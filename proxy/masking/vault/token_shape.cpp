#include "proxy/masking/vault/token_shape.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <vector>

#include "base/base64.hpp"
#include "base/credentials/credentials.hpp"
#include "base/digest.hpp"
#include "base/random.hpp"
#include "proxy/masking/matching/encoding.hpp"

namespace postern::masking {
namespace {

// Narrowest first. None has punctuation, so a placeholder needs no escaping where its value would.
constexpr auto alphabets = std::to_array<std::string_view>(
    {"0123456789", "0123456789abcdef", "0123456789ABCDEF", "abcdefghijklmnopqrstuvwxyz",
     "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", "0123456789abcdefghijklmnopqrstuvwxyz", "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ",
     "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"});

// For each character of a placeholder, those that it may be.
using Shape = std::vector<std::string_view>;

class Dice {
public:
    // Placeholders of two lengths must not start alike. With no seed it is random.
    Dice(std::string_view seed, std::size_t length) : seed_(seed), length_(length) {}

    char pick(std::string_view choices) {
        if (used_ == block_.size()) {
            block_ = seed_.empty() ? random_bytes(64) : hmac_sha256(seed_, fmt::format("{} {}", length_, blocks_++));
            used_ = 0;
        }
        return choices[static_cast<unsigned char>(block_[used_++]) % choices.size()];
    }

    std::string letters(std::size_t count) {
        std::string text;
        while (text.size() < count) text += pick(alphabets.back());
        return text;
    }

private:
    std::string_view seed_;
    std::size_t length_;
    std::string block_;
    std::size_t used_ = 0;
    std::size_t blocks_ = 0;
};

bool is_one_of(char c, std::string_view characters) {
    return characters.find(c) != std::string_view::npos;
}

bool has_only(std::string_view text, std::string_view punctuation) {
    return std::ranges::all_of(text, [&](char c) { return is_letter_or_digit(c) || is_one_of(c, punctuation); });
}

std::string_view alphabet_of(std::string_view text) {
    return *std::ranges::find_if(alphabets, [&](std::string_view alphabet) {
        return std::ranges::all_of(text, [&](char c) { return !is_letter_or_digit(c) || is_one_of(c, alphabet); });
    });
}

bool is_uuid(std::string_view text) {
    return text.size() == 36 && std::ranges::count(text, '-') == 4 && has_only(text, "-") &&
           std::ranges::all_of(std::array{8, 13, 18, 23}, [&](int at) { return text[at] == '-'; });
}

// Keeps what clients split a token at: "ID:SECRET", "a.b.c", a UUID's dashes, base64's padding.
void keep_structure(std::string_view body, std::span<std::string_view> shape) {
    const auto keep = [&](std::size_t at) { shape[at] = body.substr(at, 1); };
    if (is_uuid(body)) {
        for (const int at : {8, 13, 18, 23}) keep(at);
        shape[14] = "4";  // version and variant
        shape[19] = "9";
    }
    const std::size_t colon = body.find(':');
    if (colon != std::string_view::npos) {
        keep(colon);
        std::ranges::fill(shape.first(colon), alphabet_of(body.substr(0, colon)));
    }
    if (!has_only(body, "-_.:+/=")) return;
    for (std::size_t at = 0; at < body.size(); ++at) {
        if (body[at] == '.' || (body[at] == '=' && body.find_first_not_of('=', at) == std::string_view::npos)) keep(at);
    }
}

// JSON has two-byte escapes for these alone. With as many of them, a placeholder takes as much room as the value.
void keep_count_of_escapes(std::string_view body, std::span<std::string_view> shape) {
    auto place = shape.rbegin();
    for (const std::string_view escaped : {"/", "\"", "\\"}) {
        for (auto left = std::ranges::count(body, escaped[0]); left > 0; --left) {
            place = std::find_if(place, shape.rend(), [](std::string_view choices) { return choices.size() > 1; });
            if (place == shape.rend()) return;
            *place = escaped;
        }
    }
}

Shape shape_of(std::string_view value) {
    const std::size_t prefix = public_prefix(value).size();
    const std::string_view body = value.substr(prefix);
    Shape shape(value.size(), alphabet_of(body));
    for (std::size_t at = 0; at < prefix; ++at) shape[at] = value.substr(at, 1);
    keep_structure(body, std::span(shape).subspan(prefix));
    keep_count_of_escapes(body, std::span(shape).subspan(prefix));
    return shape;
}

std::string placeholder_in_shape(std::string_view value, Dice& dice) {
    const Shape shape = shape_of(value);
    std::string text(value.size(), '\0');
    // By chance a short one may fit a narrower alphabet.
    for (std::size_t drawn = 0; drawn < 2048; drawn += text.size() + 1) {
        std::ranges::transform(shape, text.begin(), [&](std::string_view choices) { return dice.pick(choices); });
        if (shape_of(text) == shape) break;
    }
    return text;
}

// None of the real claims is kept. Clients look at the expiry, so there is one, in the year 2100, if it fits.
std::optional<std::string> placeholder_jwt(std::string_view value, Dice& dice) {
    constexpr std::size_t shortest = 80;
    constexpr std::size_t roomy = 120;
    const bool is_jwt = value.starts_with("eyJ") && std::ranges::count(value, '.') == 2 && has_only(value, "-_.=");
    if (!is_jwt || value.size() < shortest) return std::nullopt;

    const std::string header =
        base64url_encode(value.size() < roomy ? R"({"alg":"HS256"})" : R"({"alg":"HS256","typ":"JWT"})");
    std::string signature = base64url_encode(dice.letters(32));
    const auto room = [&] { return value.size() - header.size() - signature.size() - 2; };
    if (room() % 4 == 1) signature = base64url_encode(dice.letters(31));  // no base64 has that length
    std::string claims = value.size() < roomy ? R"({"jti":")" : R"({"exp":4102444800,"jti":")";
    claims += dice.letters(room() * 6 / 8 - claims.size() - 2) + "\"}";
    return fmt::format("{}.{}.{}", header, base64url_encode(claims), signature);
}

// Docker's logins hold "USER:PASSWORD" in base64, and it checks for the colon.
std::optional<std::string> placeholder_login(std::string_view value, Dice& dice) {
    const SecretText login = login_inside(value);
    if (login.reveal().empty()) return std::nullopt;
    const std::string encoded = base64_encode(placeholder_in_shape(login.reveal(), dice));
    return std::string(value.substr(0, value.size() - encoded.size())) + encoded;
}

}  // namespace

std::size_t hidden_characters(std::string_view value) {
    return std::ranges::count_if(shape_of(value), [](std::string_view choices) { return choices.size() > 1; });
}

SecretText login_inside(std::string_view value) {
    if (constexpr std::string_view scheme = "Basic "; value.starts_with(scheme)) value.remove_prefix(scheme.size());
    const SecretText login(base64_decode(value).value_or(""));
    const std::string_view text = login.reveal();
    const bool is_login = is_one_of(':', text) && (text.size() + 2) / 3 * 4 == value.size() &&
                          std::ranges::all_of(text, [](char c) { return c > ' ' && c <= '~'; });
    return is_login && hidden_characters(text) >= text.size() / 2 ? login : SecretText("");
}

std::string placeholder_for(std::string_view value, std::string_view seed) {
    Dice dice(seed, value.size());
    if (auto jwt = placeholder_jwt(value, dice)) return *std::move(jwt);
    if (auto login = placeholder_login(value, dice)) return *std::move(login);
    return placeholder_in_shape(value, dice);
}

std::string placeholder_with_claims(std::string_view value, std::string_view seed) {
    const std::size_t signature = value.rfind('.') + 1;
    if (!value.starts_with("eyJ") || std::ranges::count(value, '.') != 2 || signature == value.size())
        return placeholder_for(value, seed);
    Dice dice(seed, value.size());
    const std::size_t size = value.size() - signature;
    // Its last letter must leave no bits over.
    return std::string(value.substr(0, signature)) + dice.letters(size - 1) + (value.ends_with('A') ? 'Q' : 'A');
}

std::string placeholder_for_nothing(std::string_view value) {
    std::string text = placeholder_for(value, {});
    std::ranges::replace_if(text, [](char c) { return c == '"' || c == '\\'; }, 'x');
    if (text.starts_with('0')) text.front() = '1';  // as a number in JSON
    return text;
}

}  // namespace postern::masking
