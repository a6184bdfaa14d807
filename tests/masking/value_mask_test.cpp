#include "proxy/masking/vault/value_mask.hpp"

#include <fmt/core.h>

#include "base/base64.hpp"
#include "proxy/masking/matching/encoding.hpp"
#include "proxy/masking/vault/snapshot.hpp"
#include "tests/masking/support.hpp"

namespace postern::testing {
namespace {

void check_every_split(const masking::Vault& vault, const std::string& body, const std::string& expected) {
    CHECK(vault.mask(body) == expected);
    for (std::size_t split = 0; split <= body.size(); ++split) {
        masking::ValueMask mask(vault);
        REQUIRE(filtered(mask, body, split) == expected);
    }
    masking::ValueMask mask(vault);
    CHECK(filtered(mask, body, 0, 1) == expected);
}

std::string with_random_entities(std::mt19937& random, std::string_view value) {
    std::string text;
    for (const char c : value) {
        if (c == '&' || (holds("/+\"", {&c, 1}) && random() % 3 > 0)) {
            text += random() % 2 == 0 ? fmt::format("&#{};", int{c}) : fmt::format("&#x{:X};", int{c});
        } else {
            text += c;
        }
    }
    return text;
}

// As one encoder or another would, character by character.
std::string randomly_spelled(std::mt19937& random, std::string_view value) {
    const bool percent = random() % 2 == 0;
    const bool json = random() % 2 == 0;
    if (!percent && !json) return with_random_entities(random, value);
    std::string text;
    for (const char c : value) {
        const bool must = (percent && c == '%') || (json && c == '\\');
        if (masking::is_letter_or_digit(c) || (!must && random() % 3 == 0)) {
            text += c;
        } else if (percent && (!json || random() % 2 == 0)) {
            text += random() % 2 == 0 ? fmt::format("%{:02x}", int{c}) : fmt::format("%{:02X}", int{c});
        } else {
            text +=
                holds("/\"\\", {&c, 1}) && random() % 2 == 0 ? std::string{'\\', c} : fmt::format("\\u{:04x}", int{c});
        }
    }
    return text;
}

}  // namespace

TEST_CASE("a real value becomes its placeholder wherever the stream is split") {
    const masking::Vault vault = vault_of({token});
    const std::string body = token + token + "sk-sk-" + token + token.substr(0, 30) + " " + token.substr(1) + token;
    check_every_split(vault, body, replaced_all(body, token, placeholder_in(vault)));
}

TEST_CASE("a Basic login decodes to the placeholder at every alignment") {
    for (const std::string& value : {token, token + "x", token + "xy", password}) {
        const masking::Vault vault = vault_of({value});
        for (const std::string login : {"$", "$:", ":$", "a:$", "ab:$", "abc:$", "$:x-oauth-basic"}) {
            const auto echo = [&](const std::string& key) {
                return "Basic " + base64_encode(replaced_all(login, "$", key));
            };
            check_every_split(vault, echo(value), echo(placeholder_in(vault)));
        }
    }
}

TEST_CASE("inside other base64 all but the edges of a value are masked") {
    const masking::Vault vault = vault_of({password});
    const std::string inner = placeholder_in(vault).substr(1, password.size() - 2);
    for (const std::string before : {"key=", "key =", "key = "}) {
        CHECK(holds(*base64_decode(vault.mask(base64_encode(before + password + "\n"))), inner));
        CHECK(holds(base64_decode(vault.mask(base64url_encode(before + password + "\n"))).value_or(""), inner));
    }
}

TEST_CASE("an escaped value becomes an escaped placeholder of the same length") {
    const masking::Vault vault = vault_of({password});
    const std::string placeholder = placeholder_in(vault);
    const auto in_json = [](const std::string& text) {
        return replaced_all(replaced_all(replaced_all(text, "\\", "\\\\"), "\"", "\\\""), "/", "\\/");
    };
    check_every_split(vault, "\"" + in_json(password) + "\"", "\"" + in_json(placeholder) + "\"");

    for (const auto& query :
         {masking::percent_encoded(password), replaced_all(masking::percent_encoded(password), "%20", "+")}) {
        const std::string masked = vault.mask(query);
        CHECK(masked.size() == query.size());
        CHECK(masking::form_decoded(masked) == placeholder);
        check_every_split(vault, "?k=" + query + "&", "?k=" + masked + "&");
    }
}

TEST_CASE("a value is masked with every byte escaped, and with characters beyond ASCII") {
    const masking::Vault vault = vault_of({token, "pässwort-😀-geheim"});
    std::string escaped;
    for (const char c : token) escaped += fmt::format("%{:02X}", int{c});
    CHECK(masking::form_decoded(vault.mask(escaped)) == placeholder_in(vault));

    const std::string json = R"(p\u00e4sswort-\ud83d\ude00-geheim)";
    CHECK(vault.mask(json).starts_with(placeholder_in(vault, 1)));
    CHECK(vault.mask(json).size() == json.size());
    check_every_split(vault, json, vault.mask(json));
}

TEST_CASE("a value is masked whichever entities a page has, and when what postern wrote is escaped again") {
    const std::string value = "<it's> ä/+\"Q&A\": k8Zp4w2Q";
    const masking::Vault vault = vault_of({value});
    std::vector<std::string> echoes{"&lt;it&#x27;s&gt; ä/+&quot;Q&amp;A&quot;: k8Zp4w2Q",
                                    "&lt;it's&gt; ä/+\"Q&amp;A\": k8Zp4w2Q",
                                    "&lt;it&#039;s&gt; ä&#x2F;&#43;&#34;Q&amp;A&#34;: k8Zp4w2Q",
                                    R"(<it\'s> ä/+"Q&A": k8Zp4w2Q)", R"(<it's> \u00c3\u00a4/+\"Q&A\": k8Zp4w2Q)"};
    for (const auto write :
         {masking::percent_encoded, masking::path_encoded, masking::json_escaped, masking::xml_escaped}) {
        for (const auto echo : {masking::percent_encoded, masking::json_escaped, masking::xml_escaped})
            echoes.push_back(echo(write(value)));
    }
    for (const std::string& echo : echoes) {
        const std::string masked = vault.mask(echo);
        CHECK_MESSAGE(!holds(masked, "k8Zp4w2Q"), echo);
        CHECK(masked.size() == echo.size());
        check_every_split(vault, fmt::format("&&#{}&am", echo), fmt::format("&&#{}&am", masked));
    }
}

TEST_CASE("the password of a login in base64 is masked by itself too") {
    const std::string encoded = base64_encode("deploy:" + token);
    for (const std::string scheme : {"", "Basic "}) {
        const masking::Vault vault = vault_of({scheme + encoded});
        const std::string login = base64_decode(placeholder_in(vault).substr(scheme.size())).value();
        CHECK(vault.mask("deploy:" + token) == login);
        CHECK(vault.mask(token) == login.substr(login.find(':') + 1));
    }
}

TEST_CASE("the token in a value that has its scheme or user is masked by itself too") {
    for (const std::string start : {"Bearer ", "deploy:"}) {
        const masking::Vault vault = vault_of({start + token});
        CHECK(vault.mask(start + token) == placeholder_in(vault));
        CHECK(vault.mask(token) == placeholder_in(vault).substr(start.size()));
    }
}

TEST_CASE("of two values that start alike the longer wins") {
    const masking::Vault vault = vault_of({token, token + "Tail1234"});
    check_every_split(vault, token + "Tail1234" + token + "Tail",
                      placeholder_in(vault, 1) + placeholder_in(vault) + "Tail");
}

TEST_CASE("the masker agrees with a naive one on random streams") {
    std::mt19937 random(1);
    for (int round = 0; round < 150; ++round) {
        std::vector<std::string> values(1 + random() % 5);
        for (auto& value : values) value = "Z" + random_text(random, 8 + random() % 40, "abcQ-_");
        const masking::Vault vault = vault_of(values);
        std::string body;
        while (body.size() < 1500) {
            const std::string& value = values[random() % values.size()];
            body += random() % 3 == 0 ? value : value.substr(random() % 2, random() % value.size());
            body += random_text(random, random() % 4, "abcQ \n");
        }
        std::string expected;
        for (std::size_t at = 0; at < body.size();) {
            std::string best = body.substr(at, 1);
            for (std::size_t index = 0; index < values.size(); ++index) {
                const bool starts = body.compare(at, values[index].size(), values[index]) == 0;
                if (starts && values[index].size() > best.size()) best = placeholder_in(vault, index);
            }
            expected += best;
            at += best.size();
        }
        masking::ValueMask mask(vault);
        REQUIRE(filtered(mask, body, random() % 100, 1 + random() % 90) == expected);
    }
}

TEST_CASE("sampling misses no spelling at any offset or split") {
    std::mt19937 random(2);
    for (int round = 0; round < 150; ++round) {
        const std::string value = random_text(random, random() % 24, "aB3/+\"\\%& ") + "k8Zp4w2Q";
        const auto keyring = keyring_of({value});
        for (std::size_t offset = 0; offset < 17; ++offset) {
            const std::string spelling = randomly_spelled(random, value);
            const std::string body = std::string(offset, '#') + spelling;
            const auto match = keyring->snapshot()->matcher.find(body);
            REQUIRE_MESSAGE(match, value, " in ", body);
            CHECK(match->at + match->length == body.size());
            CHECK(match->at <= offset);

            const masking::Vault vault(keyring);
            masking::ValueMask mask(vault);
            REQUIRE(filtered(mask, body, random() % body.size(), 1 + random() % 9) == vault.mask(body));
        }
    }
}

TEST_CASE("only what could still become a value is kept back, and clean input is not copied") {
    masking::ValueMask mask(vault_of({token}));
    const std::string event = "data: one\n\n";
    std::string_view input = event;
    CHECK(mask.next(input).data() == event.data());
    CHECK(fed(mask, "data: " + token.substr(0, 20)) == "data: ");
    CHECK(fed(mask, "\n") == token.substr(0, 20) + "\n");
    CHECK(fed(mask, "sk-other") == "sk-other");
}

TEST_CASE("what is kept back does not tell a right guess from a wrong one") {
    const FieldList cases{{token, "sk-ant-api03-"}, {"Vq7Lm2Xc9Rt4Bn8K", "Vq"}};
    for (const auto& [value, told] : cases) {
        const masking::Vault vault = vault_of({value});
        const auto pending_of = [&](std::string_view text) {
            return text.size() - fed(*std::make_unique<masking::ValueMask>(vault), text).size();
        };
        for (std::size_t known = told.size(); known + 3 < value.size(); ++known) {
            const std::string right = value.substr(0, known + 1);
            const std::string wrong = value.substr(0, known) + "o";
            CHECK(pending_of(right) == pending_of(wrong));
            if (right.size() % 3 == 0) CHECK(pending_of(base64_encode(right)) == pending_of(base64_encode(wrong)));
        }
    }
}

TEST_CASE("a stream masks a value that was refreshed after it began, and the old one") {
    const auto keyring = keyring_of({token});
    const masking::Vault vault(keyring);
    masking::ValueMask mask(vault);
    const std::string old_placeholder = placeholder_in(vault);
    CHECK(fed(mask, "start\n") == "start\n");
    keyring->renew({secret_of(spec_for("KEY0"), "a-Fresh-value-1234")});
    CHECK(fed(mask, token + " a-Fresh-value-1234\n") == old_placeholder + " " + placeholder_in(vault) + "\n");
}

TEST_CASE("redact names the secret in any form") {
    const auto keyring = keyring_of({token, password});
    CHECK(keyring->redact("-H " + token + " ?k=" + masking::percent_encoded(password)) ==
          "-H [secret KEY0] ?k=[secret KEY1]");
}

}  // namespace postern::testing
