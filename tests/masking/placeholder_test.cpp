#include <fmt/core.h>

#include <ostream>
#include <thread>

#include "base/base64.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "proxy/masking/vault/token_shape.hpp"
#include "tests/masking/support.hpp"

namespace postern::testing {
namespace {

template <typename Type>
concept Streamable = requires(std::ostream& stream, Type value) { stream << value; };

static_assert(!Streamable<masking::SecretText> && !fmt::is_formattable<masking::SecretText>::value);
static_assert(!std::is_convertible_v<masking::SecretText, std::string_view>);

bool has_only_these(std::string_view text, std::string_view characters) {
    return text.find_first_not_of(characters) == std::string_view::npos;
}

std::string authorization_sent(masking::Vault vault, const std::string& placeholder) {
    http::RequestHead head = request_with({{"Authorization", "Bearer " + placeholder}});
    exchange_with(vault).swap_request(head);
    return field_of(head, "authorization").substr(7);
}

const std::vector<std::string> first_key{"KEY0"};

}  // namespace

TEST_CASE("a placeholder keeps its value's prefix, length and alphabet") {
    CHECK(masking::placeholder_for(token, "seed").starts_with("sk-ant-api03-"));
    CHECK(has_only_these(masking::placeholder_for("00ff17c2a9b3d4e5f60718293a4b5c6d", "seed"), "0123456789abcdef"));
    CHECK(has_only_these(masking::placeholder_for("123456789012", "seed"), "0123456789"));
    CHECK(has_only_these(masking::placeholder_for("AKIAIOSFODNN7EXAMPLE", "seed"), "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"));
    CHECK(masking::placeholder_for("c2VjcmV0+GJ5dGVzIQ0aZw==", "seed").ends_with("=="));

    const std::string uuid = masking::placeholder_for("0b7e3f52-91ac-4d68-b2f0-5c1d8e9a7f34", "seed");
    CHECK(split_list(uuid, '-').size() == 5);
    CHECK(uuid[14] == '4');

    const std::string bot = masking::placeholder_for("110201543:AAHdqTcvCH1vGWJxfSeofSAs0K5PALDsaw", "seed");
    CHECK(bot.find_first_not_of("0123456789") == 9);
    CHECK(bot[9] == ':');
    CHECK(base64_decode(masking::placeholder_for(base64_encode("me:Hunter2Hunter2"), "seed"))->find(':') == 2);
}

TEST_CASE("a placeholder tells values of one shape apart no more than its seed does") {
    CHECK(masking::placeholder_for("ghp_Ab3-x_QQ91zzKm", "seed") ==
          masking::placeholder_for("ghp_-9zzTTa_kL02p-", "seed"));
    CHECK(masking::placeholder_for(token, "seed") != masking::placeholder_for(token, "other seed"));
}

TEST_CASE("a JWT's placeholder is a JWT of the same length with none of its claims") {
    for (std::size_t size = 80; size < 300; ++size) {
        std::string jwt = "eyJhbGciOiJSUzI1NiJ9." + base64url_encode(R"({"sub":"alice"})") + ".";
        jwt.resize(size, 's');
        const std::string placeholder = masking::placeholder_for(jwt, "seed");
        const auto parts = split_list(placeholder, '.');
        REQUIRE(placeholder.size() == size);
        REQUIRE(parts.size() == 3);
        CHECK(base64_decode(parts[0])->starts_with(R"({"alg":"HS256")"));
        const std::string claims = *base64_decode(parts[1]);
        CHECK(base64url_encode(claims) == parts[1]);
        CHECK((claims.starts_with("{\"") && claims.ends_with("\"}") && !holds(claims, "alice")));
    }
}

TEST_CASE("any value's placeholder is as long, differs from it, and is its own placeholder") {
    std::mt19937 random(3);
    for (int round = 0; round < 1500; ++round) {
        const std::string_view alphabet =
            std::array{"0123456789", "abcdef09", "AZaz09-_", "Aa1.:=/+", "a\"\\ &é"}[round % 5];
        const std::string value = random_text(random, 8 + random() % 60, alphabet);
        if (masking::hidden_characters(value) < limits::shortest_secret) continue;
        const std::string placeholder = masking::placeholder_for(value, "seed");
        REQUIRE(placeholder.size() == value.size());
        REQUIRE(placeholder != value);
        REQUIRE(masking::placeholder_for(placeholder, "seed") == placeholder);
    }
}

TEST_CASE("a value that cannot be masked is refused by name") {
    CHECK_THROWS_WITH_AS(keyring_of({""}), "secret KEY0: its value is empty", Error);
    CHECK_THROWS_WITH(keyring_of({"short"}), doctest::Contains("too short"));
    CHECK_THROWS_WITH(keyring_of({"github_pat_abc"}), doctest::Contains("too short"));
    CHECK_THROWS_WITH(keyring_of({"////////////"}), doctest::Contains("too short"));
    CHECK_THROWS_WITH(keyring_of({token + "\r\nX: 1"}), doctest::Contains("control character"));
    CHECK_THROWS_WITH(keyring_of({std::string(limits::longest_secret + 1, 'a')}), doctest::Contains("longer than"));
}

TEST_CASE("a grant's placeholders are the same on every replica and useless with another grant") {
    const masking::Vault here(keyring_of({token, password}), first_key, "key", "grant 1");
    const masking::Vault there(keyring_of({token, password}), first_key, "key", "grant 1");
    const masking::Vault other(keyring_of({token, password}), first_key, "key", "grant 2");
    REQUIRE(here.variables().size() == 1);
    CHECK(authorization_sent(there, placeholder_in(here)) == token);
    CHECK(authorization_sent(other, placeholder_in(here)) == placeholder_in(here));

    // It neither sees nor gets to use a secret that it was not granted.
    const std::string stand_in = here.mask(password);
    CHECK(stand_in != password);
    CHECK(authorization_sent(here, stand_in) == stand_in);
}

TEST_CASE("a replica that read a value of another shape still takes the grant's placeholder") {
    const masking::Vault here(keyring_of({token}), first_key, "key", "grant");
    const masking::Vault there(keyring_of({"0123456789abcdef"}), first_key, "key", "grant");
    CHECK(authorization_sent(there, placeholder_in(here)) == "0123456789abcdef");
}

TEST_CASE("the first placeholder stands for the latest value through any number of refreshes") {
    const auto keyring = keyring_of({token});
    const masking::Vault vault(keyring);
    const std::string placeholder = placeholder_in(vault);
    std::string value = "fresh-Value-0";
    std::jthread([&] {
        for (std::size_t count = 0; count <= limits::values_of_one_secret; ++count) {
            keyring->renew({secret_of(spec_for("KEY0"), value += "1")});
        }
    }).join();
    CHECK(authorization_sent(vault, placeholder) == value);
    CHECK_THROWS_AS(keyring->renew({secret_of(spec_for("KEY0"), "bad")}), Error);
    CHECK(authorization_sent(vault, placeholder) == value);
    CHECK(vault.mask(token) == placeholder);
}

TEST_CASE("a value that two secrets share can be masked as either") {
    const masking::Vault vault = vault_of({token, token, password});
    CHECK(vault.only("KEY1").mask(token + password) == placeholder_in(vault, 1) + placeholder_in(vault, 2));
}

TEST_CASE("a reloaded keyring still masks the values of the one before") {
    const masking::Keyring reloaded({secret_of(spec_for("KEY0"), password)}, keyring_of({token}).get());
    CHECK(reloaded.redact(token + password) == "[secret KEY0][secret KEY0]");
}

}  // namespace postern::testing
