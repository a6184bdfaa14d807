#include "proxy/tls/tls_factory.hpp"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>

#include "base/error.hpp"

namespace postern::proxy {
namespace {

void require_tls(bool succeeded, std::string_view step) {
    if (succeeded) return;
    const char* reason = ERR_reason_error_string(ERR_peek_last_error());
    ERR_clear_error();
    throw Error(fmt::format("cannot {}: {}", step, reason ? reason : "OpenSSL gave no reason"));
}

std::span<const unsigned char> alpn_list(Protocols protocols) {
    static constexpr std::array<unsigned char, 12> both{2, 'h', '2', 8, 'h', 't', 't', 'p', '/', '1', '.', '1'};
    return std::span(both).subspan(protocols == Protocols::http1 ? 3 : 0);
}

// A session that may speak HTTP/2 is marked by having application data.
int choose_protocol(SSL* session, const unsigned char** chosen, unsigned char* chosen_size,
                    const unsigned char* offered, unsigned offered_size, void* /*unused*/) {
    const auto ours = alpn_list(SSL_get_app_data(session) ? Protocols::http1_or_2 : Protocols::http1);
    unsigned char* match = nullptr;
    const int outcome = SSL_select_next_proto(&match, chosen_size, ours.data(), static_cast<unsigned>(ours.size()),
                                              offered, offered_size);
    *chosen = match;
    return outcome == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

Handle<SSL_CTX, SSL_CTX_free> make_tls_context(const SSL_METHOD* method) {
    Handle<SSL_CTX, SSL_CTX_free> context(SSL_CTX_new(method));
    require_tls(context != nullptr, "set up TLS");
    SSL_CTX* raw = context.get();
    if (SSL_CTX_get_min_proto_version(raw) < TLS1_2_VERSION) SSL_CTX_set_min_proto_version(raw, TLS1_2_VERSION);
    SSL_CTX_set_options(raw, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
    SSL_CTX_set_mode(raw, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
    SSL_CTX_set_session_cache_mode(raw, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_read_ahead(raw, 1);
    SSL_CTX_set_default_read_buffer_len(raw, TlsStream::read_ahead);
    require_tls(SSL_CTX_set1_groups_list(raw, "X25519:P-256:P-384:P-521") == 1, "set up TLS");
    require_tls(SSL_CTX_set_ciphersuites(
                    raw, "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256") == 1,
                "set up TLS");
    return context;
}

SslHandle make_tls_session(SSL_CTX& context) {
    SslHandle session(SSL_new(&context));
    require_tls(session != nullptr, "start TLS");
    return session;
}

}  // namespace

SSL_CTX& TlsFactory::server_context() {
    if (!server_) {
        server_ = make_tls_context(TLS_server_method());
        SSL_CTX_set_options(server_.get(), SSL_OP_CIPHER_SERVER_PREFERENCE | SSL_OP_PRIORITIZE_CHACHA);
        SSL_CTX_set_num_tickets(server_.get(), 0);
        SSL_CTX_set_alpn_select_cb(server_.get(), choose_protocol, nullptr);
    }
    return *server_;
}

SSL_CTX& TlsFactory::client_context() {
    if (!client_) {
        auto context = make_tls_context(TLS_client_method());
        SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER, nullptr);
        if (load_trust_) load_trust_(*context);
        client_ = std::move(context);
    }
    return *client_;
}

void TlsFactory::prepare() {
    server_context();
    client_context();
}

void TlsFactory::read_trust() {
    if (std::exchange(has_read_trust_, true)) return;
    const Handle<X509_STORE_CTX, X509_STORE_CTX_free> search(X509_STORE_CTX_new());
    const Handle<X509_NAME, X509_NAME_free> nobody(X509_NAME_new());
    if (search && nobody &&
        X509_STORE_CTX_init(search.get(), SSL_CTX_get_cert_store(&client_context()), nullptr, nullptr))
        X509_OBJECT_free(X509_STORE_CTX_get_obj_by_subject(search.get(), X509_LU_X509, nobody.get()));
    ERR_clear_error();
}

TlsStream& TlsFactory::serve(std::unique_ptr<Stream>& stream, const certs::Leaf& leaf, Protocols protocols) {
    auto session = make_tls_session(server_context());
    require_tls(SSL_use_cert_and_key(session.get(), leaf.certificate, leaf.key, nullptr, 1) == 1, "use a certificate");
    for (X509* issuer : leaf.chain) require_tls(SSL_add1_chain_cert(session.get(), issuer) == 1, "use a certificate");
    if (protocols == Protocols::http1_or_2) SSL_set_app_data(session.get(), this);
    SSL_set_accept_state(session.get());
    return wrap(stream, std::move(session));
}

TlsStream& TlsFactory::connect(std::unique_ptr<Stream>& stream, const policy::Host& host, Protocols protocols) {
    auto session = make_tls_session(client_context());
    X509_VERIFY_PARAM* checks = SSL_get0_param(session.get());
    if (host.address()) {
        const auto bytes = host.address()->bytes();
        require_tls(X509_VERIFY_PARAM_set1_ip(checks, bytes.data(), bytes.size()) == 1, "start TLS");
    } else {
        X509_VERIFY_PARAM_set_hostflags(checks, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
        require_tls(X509_VERIFY_PARAM_set1_host(checks, host.text().data(), host.text().size()) == 1, "start TLS");
        require_tls(SSL_set_tlsext_host_name(session.get(), host.text().c_str()) == 1, "start TLS");
    }
    const auto offer = alpn_list(protocols);
    require_tls(SSL_set_alpn_protos(session.get(), offer.data(), static_cast<unsigned>(offer.size())) == 0,
                "start TLS");
    SSL_set_connect_state(session.get());
    return wrap(stream, std::move(session));
}

TlsStream& TlsFactory::wrap(std::unique_ptr<Stream>& stream, SslHandle session) {
    if (!bio_method_) bio_method_ = TlsStream::make_bio_method();
    stream = std::make_unique<TlsStream>(std::move(stream), std::move(session), *bio_method_);
    return static_cast<TlsStream&>(*stream);
}

}  // namespace postern::proxy
