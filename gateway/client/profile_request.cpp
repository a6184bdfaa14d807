#include "gateway/client/profile_request.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/bytes.hpp"
#include "base/digest.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "certs/origin_trust.hpp"
#include "proxy/http1/parser.hpp"
#include "proxy/io/awaiting.hpp"
#include "proxy/origin/dialer.hpp"
#include "proxy/route/refusal.hpp"

namespace postern::gateway {
namespace {

// Trusts, beside the usual authorities, those that the gateway sends and the grant pins.
struct PinnedTrust {
    static int verify(X509_STORE_CTX* verification, void* self) {
        auto& trust = *static_cast<PinnedTrust*>(self);
        auto* sent = X509_STORE_CTX_get0_untrusted(verification);
        for (int index = 0; index < sk_X509_num(sent); ++index) {
            X509* certificate = sk_X509_value(sent, index);
            const auto* key = X509_get0_pubkey_bitstr(certificate);
            const auto pin = sha256(as_text({key->data, static_cast<std::size_t>(key->length)}));
            if (std::ranges::count(trust.pins, pin) > 0) {
                X509_STORE_add_cert(X509_STORE_CTX_get0_store(verification), certificate);
            }
        }
        const int result = X509_verify_cert(verification);
        trust.outcome = X509_STORE_CTX_get_error(verification);
        return result;
    }

    void load(SSL_CTX& context) {
        certs::origin_trust(certs::TrustSources::from_environment())(context);
        SSL_CTX_set_cert_verify_callback(&context, verify, this);
        outcome = X509_V_OK;
    }

    std::span<const std::string> pins;
    std::optional<int> outcome;  // none until a handshake has begun
};

std::string handshake_failure(int outcome, const policy::Host& host) {
    if (outcome == X509_V_OK) return "the TLS handshake failed; if it listens without TLS, use http://";
    if (outcome == X509_V_ERR_IP_ADDRESS_MISMATCH)
        return "its certificate is for another address: use a name, or start it with --public-address " + host.text();
    return fmt::format(
        "its certificate is refused ({}): it must be for this name, and come from the keys that "
        "signed the grant or from an authority that is trusted here",
        X509_verify_cert_error_string(outcome));
}

void require_success(const http::ResponseHead& head) {
    if (const auto refusal = proxy::Refusal::from_gateway(head)) throw Error(printable(refusal->what()));
    if (head.status != 200)
        throw Error(fmt::format("it answered {}, and seems not to be a postern gateway", head.status));
}

proxy::Task<std::string> read_answer(proxy::Stream& stream) {
    proxy::Http1Parser<http::ResponseHead> parser;
    std::string body;
    std::string input;
    while (body.size() <= limits::gateway_answer_bytes) {
        std::string_view rest = input;
        const auto parsed = parser.next(rest);
        if (parsed == proxy::Parsed::head) require_success(parser.head());
        if (parsed == proxy::Parsed::data) body += parser.data();
        if (parsed == proxy::Parsed::end || (parsed == proxy::Parsed::head && !parser.head().has_body)) co_return body;
        input.erase(0, input.size() - rest.size());
        if (parsed != proxy::Parsed::nothing) continue;
        const auto status = co_await proxy::read_more(stream, input);
        if (status != proxy::Input::data) throw Error("it hung up without an answer");
    }
    throw Error("its answer is too long");
}

proxy::Task<std::string> fetch_profile(proxy::Dialer& dialer, const proxy::ParentProxy& gateway,
                                       const PinnedTrust& trust) {
    std::unique_ptr<proxy::Stream> stream;
    try {
        stream = co_await dialer.dial_parent(gateway);
    } catch (const Error&) {
        if (trust.outcome) throw Error(handshake_failure(*trust.outcome, gateway.address.host));
        throw;
    }
    stream->write(fmt::format("GET {}{} HTTP/1.1\r\nHost: {}\r\nProxy-Authorization: {}\r\nConnection: close\r\n\r\n",
                              profile_path, gateway.address.host.text(), gateway.address.text(),
                              gateway.authorization()));
    co_await proxy::flushed(*stream);  // a failure shows in the answer
    auto answer = co_await read_answer(*stream);
    co_return answer;
}

}  // namespace

Profile request_profile(const proxy::ParentProxy& gateway, std::span<const std::string> pins) {
    PinnedTrust trust{pins};
    proxy::EventLoop loop;
    proxy::TlsFactory tls([&trust](SSL_CTX& context) { trust.load(context); });
    proxy::Dialer dialer(loop, tls, {}, {});
    const auto deadline = loop.after(limits::gateway_answer_time, [&loop] { loop.stop(); });
    auto fetching = fetch_profile(dialer, gateway, trust);
    fetching.start([&loop] { loop.stop(); });
    loop.run();
    if (!fetching.done()) throw Error(fmt::format("no answer in {} s", limits::gateway_answer_time.count()));
    return Profile::parse(fetching.result());
}

}  // namespace postern::gateway
