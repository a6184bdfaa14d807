#include "gateway/grants/grant.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <doctest/doctest.h>
#include <openssl/evp.h>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/handle.hpp"
#include "certs/authority.hpp"
#include "gateway/grants/encoding.hpp"

namespace postern::gateway {
namespace {

using namespace std::chrono_literals;

constexpr std::chrono::sys_seconds noon(1'800'000'000s);

struct Issuer {
    KeyPair keys = KeyPair::generate(1);
    std::string header = R"({"alg":"EdDSA","kid":")" + keys.issuer.id + R"("})";
    std::string claims = R"({"postern":1,"aud":"postern","jti":"a","sub":"job","iat":1800000000,"exp":1800000600.5})";
    Grant grant{.id = "a",
                .subject = "job 7",
                .issued = noon,
                .expires = noon + 10min,
                .allow = {policy::Rule::parse("GET *.api.test/v1/**", policy::Purpose::allow, {})},
                .secrets = {"KEY"},
                .listener_pins = {keys.issuer.listener_pin}};

    // As another issuer would, with another library.
    std::string sign_with_openssl() const {
        const auto text = base64url_encode(header) + '.' + base64url_encode(claims);
        const Handle<EVP_PKEY, EVP_PKEY_free> key(
            EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, byte_data(keys.issuer.private_key), 32));
        const Handle<EVP_MD_CTX, EVP_MD_CTX_free> signer(EVP_MD_CTX_new());
        std::string signature(64, '\0');
        auto size = signature.size();
        REQUIRE(EVP_DigestSignInit(signer.get(), nullptr, nullptr, nullptr, key.get()));
        REQUIRE(EVP_DigestSign(signer.get(), writable_bytes(signature), &size, byte_data(text), text.size()));
        return text + '.' + base64url_encode(signature);
    }

    std::optional<RefusalCause> refusal(std::string_view token, std::chrono::sys_seconds now = noon) const {
        const auto result = check_grant(token, {&keys.gateway, 1}, now);
        if (const auto* refused = std::get_if<GrantRefusal>(&result)) return refused->cause;
        return std::nullopt;
    }
};

}  // namespace

TEST_CASE_FIXTURE(Issuer, "a grant comes back as it was signed, whichever of the keys signed it") {
    const std::vector known = {KeyPair::generate(2).gateway, keys.gateway};
    const auto checked_grant = std::get<Grant>(check_grant(sign_grant(grant, keys.issuer), known, noon));
    CHECK(checked_grant.subject == "job 7");
    CHECK(checked_grant.expires == grant.expires);
    CHECK(checked_grant.allow.at(0).text == grant.allow.at(0).text);
    CHECK(checked_grant.secrets == grant.secrets);
    CHECK(checked_grant.listener_pins == grant.listener_pins);
    CHECK(checked_grant.key_id == keys.gateway.id);
}

TEST_CASE_FIXTURE(Issuer, "a grant holds from a little before its start until exactly its end") {
    const auto token = sign_grant(grant, keys.issuer);
    CHECK(refusal(token, noon - 61s) == RefusalCause::not_yet_valid);
    CHECK_FALSE(refusal(token, noon - 60s));
    CHECK_FALSE(refusal(token, noon + 599s));
    CHECK(refusal(token, noon + 600s) == RefusalCause::expired);
}

TEST_CASE_FIXTURE(Issuer, "no changed, shortened or padded spelling of a grant is accepted") {
    const auto token = sign_grant(grant, keys.issuer);
    for (std::size_t at = 0; at < token.size(); ++at) {
        auto changed = token;
        changed[at] = static_cast<char>(changed[at] ^ 1);
        CHECK(refusal(changed));
        CHECK(refusal(token.substr(0, at)));
    }
    for (const auto* tail : {"=", "==", " ", "\n", "."}) CHECK(refusal(token + tail) == RefusalCause::malformed);
}

TEST_CASE_FIXTURE(Issuer, "only the gateway's own keys count") {
    auto stranger = KeyPair::generate(1).issuer;
    CHECK(refusal(sign_grant(grant, stranger)) == RefusalCause::unknown_key);
    stranger.id = keys.issuer.id;
    CHECK(refusal(sign_grant(grant, stranger)) == RefusalCause::bad_signature);
    CHECK(refusal("") == RefusalCause::missing);
}

TEST_CASE("another library's token is accepted, unless its header or claims are wrong") {
    const Issuer sound;
    CHECK_FALSE(sound.refusal(sound.sign_with_openssl()));
    const std::vector<std::pair<std::string, std::string>> faults = {
        {"EdDSA", "none"},
        {"EdDSA", "HS256"},
        {R"("alg")", R"("crit":["x"],"alg")"},
        {R"("postern":1)", R"("postern":2)"},
        {R"(:"postern")", R"(:"other")"},
        {R"("exp")", R"("end")"},
        {"1800000600.5", "1800000600000"},
        {"1800000600.5", "1e999"},
        {R"("job")", R"("")"},
        {R"("sub")", R"("allow":["*.com"],"sub")"},
        {R"("sub")", R"("secrets":[1],"sub")"},
    };
    for (const auto& [from, to] : faults) {
        auto faulty = sound;
        boost::replace_first(faulty.header, from, to);
        boost::replace_first(faulty.claims, from, to);
        const auto cause = faulty.refusal(faulty.sign_with_openssl());
        INFO(faulty.header, faulty.claims);
        CHECK(cause == RefusalCause::malformed);
    }
}

TEST_CASE_FIXTURE(Issuer, "a grant too large to be sent is not issued") {
    grant.allow.resize(1000, grant.allow.front());
    CHECK_THROWS_WITH_AS(sign_grant(grant, keys.issuer), doctest::Contains("wildcards"), Error);
}

TEST_CASE("a key and a grant that version 0.1.0 made still work") {
    const GatewayKey key{"1-6O_gyCUR", 1, *from_base64url("5INioVJOezRqtxZQAU8wjK8xIcdrtVbEUTKpKNxPCDU"),
                         *from_base64url("OT2rMx5sSeOIAw3SbpyRQjQmkG7plTOzrV4jDA6QCaM")};
    const auto* token =
        "eyJhbGciOiJFZERTQSIsInR5cCI6IkpXVCIsImtpZCI6IjEtNk9fZ3lDVVIifQ.eyJwb3N0ZXJuIjoxLCJhdWQiOiJwb3N0ZXJuI"
        "iwianRpIjoiZ2R0aG5rdEh3Z1dPb2s4a3IiLCJzdWIiOiJqb2IiLCJpYXQiOjE3OTg5MDUxNTEsImV4cCI6MTc5ODkwODc1MiwiY"
        "Wxsb3ciOlsiYXBpLnRlc3QiXSwic2VjcmV0cyI6W10sInBpbnMiOlsiaHVvUEZOclF2WEpFSlNQYlBSU0VRZThDNkpEX0VCd1cwU"
        "HFWWEh6a3hLOCJdfQ.uwSu9s1u6n8QlGCKLb8mRwkPhurrZwOTsF7eHcVVuHgnkERwIFxUgu_2HptxjCstWKutPkArg5QUxxom0P"
        "FqAg";
    const auto grant = std::get<Grant>(check_grant(token, {&key, 1}, std::chrono::sys_seconds(1798905151s)));
    CHECK(grant.allow.at(0).text == "api.test");
    CHECK(grant.listener_pins == std::vector{certs::Authority(key.listener_seed()).pin()});
}

}  // namespace postern::gateway
