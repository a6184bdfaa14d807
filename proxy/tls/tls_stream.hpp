#pragma once

#include <openssl/ssl.h>

#include <memory>

#include "base/handle.hpp"
#include "proxy/io/stream.hpp"
#include "proxy/io/task.hpp"

namespace postern::proxy {

using SslHandle = Handle<SSL, SSL_free>;

// TLS over any stream, another TLS stream included. Records are gathered, so that one system call moves many.
class TlsStream final : public Stream {
public:
    static constexpr std::size_t read_ahead = 100UL * 1024;

    TlsStream(std::unique_ptr<Stream> carrier, SslHandle session, const BIO_METHOD& method);

    // How OpenSSL reaches the carrier. Made once, and kept for as long as any stream uses it.
    static Handle<BIO_METHOD, BIO_meth_free> make_bio_method();

    // If it gives false, failure() says why.
    Task<bool> handshake();

    bool negotiated_http2() const;
    bool peer_rejected_certificate() const;
    std::string offered_ciphers() const;  // by a client, as bytes that tell TLS libraries apart

    void write(std::string_view bytes) override;
    Output flush() override;
    std::size_t unsent() const override { return unsealed_.size() + carrier_->unsent(); }
    void end_output() override;
    Socket& socket() override { return carrier_->socket(); }
    bool encrypted() const override { return true; }
    std::string failure() const override;

private:
    Received receive(std::span<char> buffer) override;
    bool holds_input() const override { return more_to_read_ || carrier_->has_buffered_input(); }

    int read_carrier(std::span<char> buffer);
    void seal(std::string_view bytes);
    void seal_pending();
    void note_end(int result);

    std::unique_ptr<Stream> carrier_;
    SslHandle session_;
    ByteQueue unsealed_;  // less than one record
    Charge read_buffer_;  // OpenSSL's
    unsigned long error_ = 0;
    Input carrier_status_ = Input::later;
    Input end_ = Input::later;
    bool carrier_drained_ = false;  // spares the read that would only say "later"
    bool starved_ = false;          // OpenSSL stopped for want of input
    bool more_to_read_ = false;
    bool output_failed_ = false;
};

}  // namespace postern::proxy
