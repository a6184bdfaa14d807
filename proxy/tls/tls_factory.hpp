#pragma once

#include <functional>

#include "certs/authority.hpp"
#include "policy/host.hpp"
#include "proxy/tls/tls_stream.hpp"

namespace postern::proxy {

enum class Protocols : std::uint8_t { http1, http1_or_2 };

// Starts TLS on streams. Its two contexts are made when first needed, as many runs need neither.
class TlsFactory {
public:
    explicit TlsFactory(std::function<void(SSL_CTX&)> load_trust) : load_trust_(std::move(load_trust)) {}

    void prepare();

    // Reads the trusted certificates, unless that has been done. A handshake would do it only once it needs them.
    void read_trust();

    // Both put a TlsStream in the place of `stream`, and return it for its handshake.
    TlsStream& serve(std::unique_ptr<Stream>& stream, const certs::Leaf& leaf, Protocols protocols);

    // The handshake fails unless the peer's certificate is trusted and names `host`.
    TlsStream& connect(std::unique_ptr<Stream>& stream, const policy::Host& host, Protocols protocols);

private:
    using Context = Handle<SSL_CTX, SSL_CTX_free>;

    SSL_CTX& server_context();
    SSL_CTX& client_context();
    TlsStream& wrap(std::unique_ptr<Stream>& stream, SslHandle session);

    std::function<void(SSL_CTX&)> load_trust_;
    Handle<BIO_METHOD, BIO_meth_free> bio_method_;
    Context server_;
    Context client_;
    bool has_read_trust_ = false;
};

}  // namespace postern::proxy
