#include <cstdlib>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "gateway/grants/ed25519.hpp"
#include "gateway/grants/encoding.hpp"
#include "gateway/grants/grant.hpp"
#include "gateway/grants/profile.hpp"

namespace postern {
namespace {

constexpr std::chrono::sys_seconds grant_fuzz_time(std::chrono::seconds(1'800'000'000));

std::string token_with_claims(std::string_view claims, const gateway::IssuerKey& key) {
    const auto text = base64url_encode(R"({"alg":"EdDSA","kid":")" + key.id + R"("})") + '.' + base64url_encode(claims);
    return text + '.' + base64url_encode(gateway::ed25519::sign(key.private_key, text));
}

// The input is tried as a token, as the claims of a well signed one, and as a gateway's answer.
void fuzz_grant(std::string_view input) {
    static const auto keys = gateway::KeyPair::generate(1);
    const auto check = [](std::string_view token) {
        return gateway::check_grant(token, {&keys.gateway, 1}, grant_fuzz_time);
    };
    if (std::holds_alternative<gateway::Grant>(check(input))) std::abort();

    const auto result = check(token_with_claims(input, keys.issuer));
    if (const auto* grant = std::get_if<gateway::Grant>(&result); grant && input.size() < 1000) {
        if (grant->expires <= grant_fuzz_time || grant->subject.empty()) std::abort();
        const auto again = gateway::read_own_grant(gateway::sign_grant(*grant, keys.issuer));
        if (again.expires != grant->expires) std::abort();
        if (!std::ranges::equal(again.allow, grant->allow, {}, &policy::Rule::hosts, &policy::Rule::hosts))
            std::abort();
    }

    gateway::Profile profile;
    try {
        profile = gateway::Profile::parse(input);
    } catch (const Error&) {
        return;
    }
    if (gateway::Profile::parse(profile.json()).terminated != profile.terminated) std::abort();
}

}  // namespace
}  // namespace postern

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    postern::fuzz_grant(postern::as_text({data, size}));
    return 0;
}
