#include "gateway/client/profile_request.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/bytes.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/handle.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "certs/origin_trust.hpp"
#include "proxy/http1/parser.hpp"
#include "proxy/route/refusal.hpp"

namespace postern::gateway {
namespace {

using Pins = std::span<const std::string>;
using BioChain = Handle<BIO, BIO_free_all>;

Fd connect_to_gateway(const policy::Destination& address) {
    const addrinfo wanted{.ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (const int error =
            ::getaddrinfo(address.host.text().c_str(), std::to_string(address.port).c_str(), &wanted, &found)) {
        throw Error(fmt::format("cannot look it up: {}", ::gai_strerror(error)));
    }
    const Handle<addrinfo, ::freeaddrinfo> owned(found);
    const timeval timeout{limits::gateway_answer_time.count(), 0};
    int error = 0;
    for (; found; found = found->ai_next) {
        Fd socket(::socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
        for (const int option : {SO_SNDTIMEO, SO_RCVTIMEO})
            ::setsockopt(socket.get(), SOL_SOCKET, option, &timeout, sizeof timeout);
        if (::connect(socket.get(), found->ai_addr, found->ai_addrlen) == 0) return socket;
        error = errno == EINPROGRESS ? ETIMEDOUT : errno;
    }
    throw Error(fmt::format("cannot connect: {}", std::strerror(error)));
}

int verify_with_pins(X509_STORE_CTX* verification, void* pins) {
    auto* sent = X509_STORE_CTX_get0_untrusted(verification);
    for (int index = 0; index < sk_X509_num(sent); ++index) {
        X509* certificate = sk_X509_value(sent, index);
        const auto* key = X509_get0_pubkey_bitstr(certificate);
        const auto pin = sha256(as_text({key->data, static_cast<std::size_t>(key->length)}));
        if (std::ranges::count(*static_cast<Pins*>(pins), pin) > 0) {
            X509_STORE_add_cert(X509_STORE_CTX_get0_store(verification), certificate);
        }
    }
    return X509_verify_cert(verification);
}

BioChain with_tls(BioChain socket, const policy::Host& host, Pins pins) {
    const Handle<SSL_CTX, SSL_CTX_free> context(SSL_CTX_new(TLS_client_method()));
    if (!context) throw Error("OpenSSL cannot start");
    certs::origin_trust(certs::TrustSources::from_environment())(*context);
    SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
    SSL_CTX_set_cert_verify_callback(context.get(), verify_with_pins, &pins);
    BioChain stream(BIO_new_ssl(context.get(), 1));
    SSL* session = nullptr;
    BIO_get_ssl(stream.get(), &session);
    if (!session || !SSL_set1_host(session, host.text().c_str())) throw Error("OpenSSL cannot start");
    if (!host.address()) SSL_set_tlsext_host_name(session, host.text().c_str());
    BIO_push(stream.get(), socket.release());
    if (BIO_do_handshake(stream.get()) == 1) return stream;

    ERR_clear_error();
    const auto verified = SSL_get_verify_result(session);
    if (verified == X509_V_ERR_IP_ADDRESS_MISMATCH)
        throw Error("its certificate is for another address: use a name, or start it with --public-address " +
                    host.text());
    if (verified == X509_V_OK) throw Error("the TLS handshake failed; if it listens without TLS, use http://");
    throw Error(
        fmt::format("its certificate is refused ({}): it must be for this name, and come from the keys that "
                    "signed the grant or from an authority that is trusted here",
                    X509_verify_cert_error_string(verified)));
}

std::string more_input(BIO& stream) {
    std::array<char, 16384> block{};
    const int size = BIO_read(&stream, block.data(), block.size());
    if (size > 0) return {block.data(), static_cast<std::size_t>(size)};
    if (BIO_should_retry(&stream)) throw Error(fmt::format("no answer in {} s", limits::gateway_answer_time.count()));
    throw Error("it hung up without an answer");
}

void require_success(const http::ResponseHead& head) {
    if (const auto refusal = proxy::Refusal::from_gateway(head)) throw Error(printable(refusal->what()));
    if (head.status != 200)
        throw Error(fmt::format("it answered {}, and seems not to be a postern gateway", head.status));
}

std::string read_answer(BIO& stream) {
    proxy::Http1Parser<http::ResponseHead> parser;
    std::string body;
    std::string input;
    while (body.size() <= limits::gateway_answer_bytes) {
        std::string_view rest = input;
        const auto parsed = parser.next(rest);
        if (parsed == proxy::Parsed::head) require_success(parser.head());
        if (parsed == proxy::Parsed::data) body += parser.data();
        if (parsed == proxy::Parsed::end || (parsed == proxy::Parsed::head && !parser.head().has_body)) return body;
        input.erase(0, input.size() - rest.size());
        if (parsed == proxy::Parsed::nothing) input += more_input(stream);
    }
    throw Error("its answer is too long");
}

}  // namespace

Profile request_profile(const proxy::ParentProxy& gateway, Pins pins) {
    const auto socket = connect_to_gateway(gateway.address);
    BioChain stream(BIO_new_socket(socket.get(), BIO_NOCLOSE));
    if (!stream) throw std::bad_alloc();
    if (gateway.tls) stream = with_tls(std::move(stream), gateway.address.host, pins);
    const auto request =
        fmt::format("GET {}{} HTTP/1.1\r\nHost: {}\r\nProxy-Authorization: {}\r\nConnection: close\r\n\r\n",
                    profile_path, gateway.address.host.text(), gateway.address.text(), gateway.authorization());
    BIO_puts(stream.get(), request.c_str());  // a failure shows in the answer
    return Profile::parse(read_answer(*stream));
}

}  // namespace postern::gateway
