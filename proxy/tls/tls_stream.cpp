#include "proxy/tls/tls_stream.hpp"

#include <fmt/core.h>
#include <openssl/err.h>

#include "certs/origin_trust.hpp"
#include "proxy/io/awaiting.hpp"

namespace postern::proxy {
namespace {

constexpr std::size_t record_size = SSL3_RT_MAX_PLAIN_LENGTH;

TlsStream& stream_of(BIO* bio) {
    return *static_cast<TlsStream*>(BIO_get_data(bio));
}

}  // namespace

Handle<BIO_METHOD, BIO_meth_free> TlsStream::make_bio_method() {
    Handle<BIO_METHOD, BIO_meth_free> method(BIO_meth_new(BIO_TYPE_SOURCE_SINK, "postern stream"));
    if (!method) throw std::bad_alloc();
    BIO_meth_set_write(method.get(), [](BIO* bio, const char* bytes, int size) {
        stream_of(bio).carrier_->write({bytes, static_cast<std::size_t>(size)});
        return size;
    });
    BIO_meth_set_read(method.get(), [](BIO* bio, char* buffer, int size) {
        const int count = stream_of(bio).read_carrier({buffer, static_cast<std::size_t>(size)});
        // The end of the carrier is also "try later" to OpenSSL: note_end() tells the two apart.
        if (count < 0) BIO_set_retry_read(bio);
        return count;
    });
    BIO_meth_set_ctrl(method.get(), [](BIO*, int command, long, void*) -> long { return command == BIO_CTRL_FLUSH; });
    return method;
}

TlsStream::TlsStream(std::unique_ptr<Stream> carrier, SslHandle session, const BIO_METHOD& method)
    : Stream(carrier->account()),
      carrier_(std::move(carrier)),
      session_(std::move(session)),
      unsealed_(account()),
      read_buffer_(account()) {
    BIO* bio = BIO_new(&method);
    if (!bio) throw std::bad_alloc();
    BIO_set_data(bio, this);
    BIO_set_init(bio, 1);
    SSL_set_bio(session_.get(), bio, bio);
}

int TlsStream::read_carrier(std::span<char> buffer) {
    starved_ = carrier_drained_;
    if (starved_) return -1;
    const Received received = carrier_->read(buffer);
    carrier_status_ = received.status;
    carrier_drained_ = received.bytes.size() < buffer.size() && !carrier_->has_buffered_input();
    if (received.status == Input::data) return static_cast<int>(received.bytes.size());
    starved_ = carrier_drained_ = true;
    return -1;
}

void TlsStream::note_end(int result) {
    // Not SSL_want_read(), which stays true after some fatal errors.
    if (std::exchange(starved_, false)) {
        if (carrier_status_ == Input::failed) end_ = Input::failed;
        if (carrier_status_ == Input::ended || carrier_status_ == Input::truncated) end_ = Input::truncated;
        return;
    }
    end_ = SSL_get_error(session_.get(), result) == SSL_ERROR_ZERO_RETURN ? Input::ended : Input::failed;
    error_ = ERR_peek_last_error();
    ERR_clear_error();
}

Task<bool> TlsStream::handshake() {
    carrier_drained_ = !carrier_->has_buffered_input();
    for (;;) {
        ERR_clear_error();
        const int result = SSL_do_handshake(session_.get());
        if (result == 1) break;  // the last flight leaves with the first data
        note_end(result);
        const bool sent = co_await flushed(*carrier_);
        if (!sent || end_ != Input::later) co_return false;
        if (!carrier_->has_buffered_input()) co_await UntilReady(*carrier_, Ready::to_read);
        carrier_drained_ = false;
    }
    more_to_read_ = SSL_has_pending(session_.get()) != 0;
    if (!more_to_read_) SSL_free_buffers(session_.get());
    co_return true;
}

Received TlsStream::receive(std::span<char> buffer) {
    carrier_drained_ = false;
    const std::size_t ahead = std::min(buffer.size(), read_ahead);
    SSL_set_default_read_buffer_len(session_.get(), ahead);
    bool dry = false;
    std::size_t filled = 0;
    while (end_ == Input::later && !dry && filled < buffer.size()) {
        const int count = SSL_read(session_.get(), &buffer[filled], static_cast<int>(buffer.size() - filled));
        if (count > 0) {
            filled += count;
            dry = carrier_drained_ && !SSL_has_pending(session_.get());
        } else {
            note_end(count);
            dry = true;
        }
    }
    more_to_read_ = !dry || end_ != Input::later;
    read_buffer_.set(SSL_has_pending(session_.get()) ? ahead : 0);
    if (filled == 0) return {end_};
    return {Input::data, {buffer.data(), filled}};
}

void TlsStream::write(std::string_view bytes) {
    if (!unsealed_.empty() && unsealed_.size() + bytes.size() >= record_size) {
        const std::size_t room = record_size - unsealed_.size();
        unsealed_.append(bytes.substr(0, room));
        bytes.remove_prefix(room);
        seal_pending();
    }
    const std::size_t whole_records = bytes.size() - bytes.size() % record_size;
    seal(bytes.substr(0, whole_records));
    unsealed_.append(bytes.substr(whole_records));
}

void TlsStream::seal(std::string_view bytes) {
    if (bytes.empty() || output_failed_) return;
    std::size_t written = 0;
    if (SSL_write_ex(session_.get(), bytes.data(), bytes.size(), &written) == 1) return;
    output_failed_ = true;
    ERR_clear_error();
}

void TlsStream::seal_pending() {
    seal(unsealed_.view());
    unsealed_.clear();
}

Output TlsStream::flush() {
    seal_pending();
    const Output output = carrier_->flush();
    return output_failed_ ? Output::failed : output;
}

void TlsStream::end_output() {
    seal_pending();
    if (end_ != Input::failed && !(SSL_get_shutdown(session_.get()) & SSL_SENT_SHUTDOWN)) SSL_shutdown(session_.get());
    ERR_clear_error();
    carrier_->end_output();
}

bool TlsStream::negotiated_http2() const {
    const unsigned char* name = nullptr;
    unsigned size = 0;
    SSL_get0_alpn_selected(session_.get(), &name, &size);
    return std::string_view(reinterpret_cast<const char*>(name), size) == "h2";
}

bool TlsStream::peer_rejected_certificate() const {
    const int alert = ERR_GET_REASON(error_) - SSL_AD_REASON_OFFSET;
    return alert == SSL_AD_UNKNOWN_CA || alert == SSL_AD_BAD_CERTIFICATE || alert == SSL_AD_CERTIFICATE_UNKNOWN ||
           alert == SSL_AD_UNSUPPORTED_CERTIFICATE;
}

std::string TlsStream::offered_ciphers() const {
    std::string bytes;
    const auto* ciphers = SSL_get_client_ciphers(session_.get());
    for (int index = 0; index < sk_SSL_CIPHER_num(ciphers); ++index)
        bytes += static_cast<char>(SSL_CIPHER_get_protocol_id(sk_SSL_CIPHER_value(ciphers, index)) & 0xffU);
    return bytes;
}

std::string TlsStream::failure() const {
    if (SSL_get_verify_result(session_.get()) != X509_V_OK)
        return "its certificate cannot be trusted: " + certs::why_untrusted(*session_);
    // Only a request for a certificate tells a client which signatures the server takes.
    if (!SSL_is_server(session_.get()) && ERR_GET_REASON(error_) > SSL_AD_REASON_OFFSET &&
        SSL_get_sigalgs(session_.get(), -1, nullptr, nullptr, nullptr, nullptr, nullptr) > 0) {
        return "it wants a client certificate, and postern has none. The command can show its own only to a host whose "
               "TLS is not terminated: one with no secret, no path rule and no --inspect";
    }
    if (const char* reason = ERR_reason_error_string(error_); error_ && reason) return fmt::format("TLS: {}", reason);
    return carrier_->failure();
}

}  // namespace postern::proxy
