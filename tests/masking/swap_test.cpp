#include "base/base64.hpp"
#include "base/limits.hpp"
#include "proxy/masking/matching/encoding.hpp"
#include "tests/masking/support.hpp"

namespace postern::testing {
namespace {

using Kind = policy::SecretPlace::Kind;

masking::Vault vault_with(const std::string& value, std::vector<policy::SecretPlace> places, bool exclusive = false) {
    policy::SecretSpec spec = spec_for("KEY");
    spec.places = std::move(places);
    spec.exclusive = exclusive;
    return masking::Vault(std::make_shared<masking::Keyring>(std::vector{secret_of(spec, value)}));
}

http::RequestHead post_of(const std::string& type, std::optional<std::uint64_t> length) {
    http::RequestHead head = request_with({{"Content-Type", type}});
    head.method = "POST";
    head.has_body = true;
    head.content_length = length;
    return head;
}

}  // namespace

TEST_CASE("by default a placeholder is swapped in credential headers and nowhere else") {
    masking::Vault vault = vault_of({token});
    const std::string key = placeholder_in(vault);
    const std::vector<std::string> credentials{"Authorization", "x-api-key", "X-Goog-Api-Key", "PRIVATE-TOKEN"};
    const std::vector<std::string> others{"User-Agent", "Cookie", "Idempotency-Key", "X-Amz-Meta-Api-Key"};
    http::RequestHead head = request_with({}, "/" + key + "?key=" + key);
    for (const auto& names : {credentials, others}) {
        for (const auto& name : names) head.fields.add(name, "a " + key + " b");
    }
    masking::ExchangeMask mask = exchange_with(vault);
    CHECK_FALSE(mask.swap_request(head).refusal);
    for (const auto& name : credentials) CHECK(field_of(head, name) == "a " + token + " b");
    for (const auto& name : others) CHECK(field_of(head, name) == "a " + key + " b");
    CHECK_FALSE(holds(head.target, token));
    CHECK(std::ranges::equal(mask.swapped_names(), std::vector<std::string>{"KEY0"}));
}

TEST_CASE("both halves of a Basic login are swapped") {
    masking::Vault vault = vault_of({token, password});
    http::RequestHead head = request_with(
        {{"authorization", "basic " + base64_encode(placeholder_in(vault) + ":" + placeholder_in(vault, 1))}});
    exchange_with(vault).swap_request(head);
    CHECK(field_of(head, "authorization") == "Basic " + base64_encode(token + ":" + password));
}

TEST_CASE("a placeholder that must not be swapped is sent as it is, with advice") {
    masking::Vault vault = vault_of({token});
    const std::string key = placeholder_in(vault);
    const auto advice = [&](masking::ExchangeMask mask, http::RequestHead head, const std::string& body = "") {
        head.has_body = !body.empty();
        if (const auto plan = mask.swap_request(head); plan.body) CHECK(filtered(*plan.body, body, 9) == body);
        CHECK_FALSE(holds(head.fields.text(), token));
        CHECK(mask.swapped_names().empty());
        return mask.advice().value_or("none");
    };
    http::RequestHead bearer = request_with({{"Authorization", "Bearer " + key}});
    CHECK(holds(advice(exchange_with(vault, "other.test:443"), bearer), "--secret KEY0=other.test"));
    CHECK(holds(advice(exchange_with(vault, "api.test:80", masking::Transport::cleartext), bearer), "https://"));
    CHECK(holds(advice(exchange_with(vault), request_with({{"X-Acme", key}})), R"(in: ["header:X-Acme"])"));
    CHECK(holds(advice(exchange_with(vault), request_with({}, "/?sig=" + key)), R"(in: ["query:sig"])"));
    CHECK(holds(advice(exchange_with(vault), request_with({}, "/bot" + key)), R"(in: ["path"])"));
    CHECK(holds(advice(exchange_with(vault), request_with({}), "secret=" + key), R"(in: ["body"])"));
    CHECK(advice(exchange_with(vault), request_with({{"Authorization", "Bearer other"}})) == "none");
    bearer.method = "TRACE";
    CHECK(holds(advice(exchange_with(vault), bearer), "TRACE"));
}

TEST_CASE("`in:` replaces the default places, and each gets its own escaping") {
    masking::Vault vault = vault_with(password, {{Kind::header, "x-acme"}, {Kind::query, "key"}, {Kind::path, ""}});
    const std::string key = placeholder_in(vault);
    const std::string escaped = masking::percent_encoded(key);
    http::RequestHead head = request_with({{"X-Acme", key}, {"Authorization", key}},
                                          "/a%2fb/" + escaped + "/?q=" + escaped + "&&key=" + escaped + "&z");
    exchange_with(vault).swap_request(head);
    CHECK(field_of(head, "x-acme") == password);
    CHECK(field_of(head, "authorization") == key);
    CHECK(head.target == "/a%2fb/" + replaced_all(masking::percent_encoded(password), "%40", "@") + "/?q=" + escaped +
                             "&&key=" + masking::percent_encoded(password) + "&z");
}

TEST_CASE("a link that came back masked works when it is followed") {
    const std::string value = "Zm9vYmFy+Qk3/x8LmN0pQrStUvWx+YzAbCdEfGh12345=";
    masking::Vault vault = vault_with(value, {{Kind::query, "key"}});
    http::RequestHead head = request_with({}, vault.mask("/next?key=" + masking::percent_encoded(value)));
    exchange_with(vault).swap_request(head);
    CHECK(head.target == "/next?key=" + masking::percent_encoded(value));
}

TEST_CASE("a body whose length a swap keeps is streamed with that length") {
    masking::Vault vault = vault_with(token, {{Kind::body, ""}});
    const std::string body = "a=" + placeholder_in(vault) + "&b=" + placeholder_in(vault);
    const std::string expected = "a=" + token + "&b=" + token;
    for (std::size_t split = 0; split < body.size(); ++split) {
        http::RequestHead head = post_of("application/x-www-form-urlencoded", body.size());
        masking::ExchangeMask mask = exchange_with(vault);
        const masking::RequestPlan plan = mask.swap_request(head);
        REQUIRE(filtered(*plan.body, body, split) == expected);
        REQUIRE(head.content_length == body.size());
        REQUIRE(mask.swapped_names().size() == 1);
    }
}

TEST_CASE("a command cannot have a value written in a body with escapes that the mask would miss") {
    masking::Vault vault = vault_with(token, {{Kind::body, ""}});
    const std::string key = placeholder_in(vault);
    const auto sent = [&](const std::string& body) {
        http::RequestHead head = post_of("text/plain", body.size());
        return filtered(*exchange_with(vault).swap_request(head).body, body);
    };
    CHECK(sent(replaced_all(key, "-", "%2D")) == replaced_all(token, "-", "%2D"));
    std::string spelled = key.substr(0, masking::anchor_bytes);
    for (const char c : key.substr(masking::anchor_bytes)) spelled += "%" + masking::to_hex({&c, 1});
    CHECK(sent(spelled) == spelled);
}

TEST_CASE("a grant without a host's secret gets nothing swapped, and no value back") {
    policy::SecretSpec spec = spec_for("KEY");
    const auto grant_with = [&](const std::vector<std::string>& names) {
        return masking::Vault(std::make_shared<masking::Keyring>(std::vector{secret_of(spec, token)}), names, "key",
                              "grant");
    };
    masking::Vault vault = grant_with({});
    CHECK(vault.binds(*policy::Destination::parse("api.test:443")));
    const std::string echoed = vault.mask(token);
    vault.recognise(echoed);
    http::RequestHead head = request_with({{"Authorization", echoed}, {"Range", "bytes=0-9"}});
    masking::ExchangeMask mask = exchange_with(vault);
    CHECK_FALSE(mask.swap_request(head).refusal);
    CHECK(field_of(head, "authorization") == echoed);
    CHECK(field_of(head, "range") != "bytes=0-9");
    http::ResponseHead reply = reply_with({{"X-Last", token}});
    CHECK(filtered(*mask.mask_reply(reply), token) == echoed);
    CHECK(field_of(reply, "x-last") != token);

    spec.sign = policy::Signing::aws_sigv4;
    vault = grant_with({});
    head = request_with({{"Authorization", "AWS4-HMAC-SHA256 Credential=OWNKEY/a/b/s3/c"}, {"Range", "bytes=0-9"}});
    exchange_with(vault).swap_request(head);
    CHECK(field_of(head, "range") == "bytes=0-9");

    spec.exclusive = true;
    vault = grant_with({});
    CHECK(holds(exchange_with(vault).swap_request(head).refusal.value().fix, "grant --secret KEY"));
}

TEST_CASE("a value is escaped for the body's type, and the length follows") {
    masking::Vault vault = vault_with("a<b&c\"d e+1234567", {{Kind::body, ""}});
    const FieldList cases{{"application/x-www-form-urlencoded; charset=utf-8", "a%3Cb%26c%22d%20e%2B1234567"},
                          {"application/vnd.api+JSON", R"(a<b&c\"d e+1234567)"},
                          {"text/xml", "a&#60;b&#38;c&#34;d e+1234567"},
                          {"multipart/form-data; boundary=json", "a<b&c\"d e+1234567"}};
    for (const auto& [type, expected] : cases) {
        std::string body = placeholder_in(vault);
        http::RequestHead large = post_of(type, limits::swapped_body_gather_bytes + 1);
        CHECK(filtered(*exchange_with(vault).swap_request(large).body, body, 5) == expected);
        CHECK_FALSE(large.content_length);

        http::RequestHead small = post_of(type, body.size());
        masking::ExchangeMask mask = exchange_with(vault);
        REQUIRE(mask.swap_request(small).gather_up_to > 0);
        mask.complete_request(small, body);
        CHECK(body == expected);
        CHECK(small.content_length == expected.size());
    }
}

TEST_CASE("an exclusive secret's host refuses any other credential") {
    masking::Vault vault = vault_with(token, {}, true);
    const std::string key = placeholder_in(vault);
    const std::string other = "sk-ant-api03-Someone0Else1Key2Here3";
    const auto refused = [&](const FieldList& fields, const std::string& target = "/") {
        http::RequestHead head = request_with(fields, target);
        const auto refusal = exchange_with(vault).swap_request(head).refusal;
        if (refusal) CHECK((refusal->reason == policy::Reason::foreign_credential && !holds(refusal->why, other)));
        return refusal.has_value();
    };
    CHECK_FALSE(refused({}));
    CHECK_FALSE(refused({{"Authorization", "Bearer " + key}, {"X-Api-Key", ""}, {"Idempotency-Key", other}}));
    CHECK_FALSE(refused({{"Authorization", "Basic " + base64_encode("x-access-token:" + key)}}));
    CHECK_FALSE(refused({{"Authorization", "Basic " + base64_encode(key + ":")}}, "/?q=" + other));
    CHECK(refused({{"Authorization", "Bearer " + other}}));
    CHECK(refused({{"Authorization", "Bearer " + key}, {"X-Api-Key", other}}));
    CHECK(refused({{"X-Api-Key", key}, {"X-Api-Key", other}}));
    CHECK(refused({{"X_Api_Key", other}}));
    CHECK(refused({{"Sec-WebSocket-Protocol", "realtime, openai-insecure-api-key." + other}}));
    CHECK_FALSE(refused({{"Sec-WebSocket-Protocol", "openai-beta.v1, openai-insecure-api-key." + key}}));
    CHECK(refused({{"X-Api-Key", other + " " + key}}));
    CHECK(refused({{"Authorization", "Basic " + base64_encode(other + ":" + key)}}));
    CHECK(refused({{"X-Api-Key", key}}, "/?k%65y=" + other));
}

TEST_CASE("a request is left no way to a reply that cannot be masked") {
    masking::Vault vault = vault_of({token});
    const auto sent = [&](http::RequestHead head) {
        CHECK_FALSE(exchange_with(vault).swap_request(head).refusal);
        return head;
    };
    const auto offers = [&](const FieldList& fields) {
        return field_of(sent(request_with(fields)), "accept-encoding");
    };
    CHECK(offers({{"Accept-Encoding", "GZIP,deflate, br;q=0.5"}}) == "GZIP,deflate, br;q=0.5");
    CHECK(offers({{"Accept-Encoding", "dcb, zstd, *"}}) == "zstd");
    CHECK(offers({{"Accept-Encoding", "compress"}}) == "identity");
    CHECK(offers({{"Accept-Encoding", "gzip"}, {"Range", "bytes=5-"}}) == "identity");

    http::RequestHead head = request_with({{"Sec-WebSocket-Extensions", "permessage-deflate"}});
    head.upgrade = "WebSocket";
    CHECK(sent(head).fields.empty());
    head.upgrade = "h2c";
    CHECK(sent(head).upgrade.empty());
    head.upgrade = "SPDY/3.1";
    CHECK(exchange_with(vault).swap_request(head).refusal);
    CHECK_FALSE(exchange_with(vault, "other.test:443").swap_request(head).refusal);
}

}  // namespace postern::testing
