#include "proxy/http1/writer.hpp"

#include <boost/beast/http/status.hpp>

#include <array>
#include <charconv>

#include "base/error.hpp"

namespace postern::proxy {
namespace {

void append_number(std::string& text, std::uint64_t number, int base = 10) {
    std::array<char, 20> digits{};
    text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number, base).ptr);
}

void append_field(std::string& text, std::string_view name, std::string_view value) {
    text.append(name).append(": ").append(value).append("\r\n");
}

void append_fields_and_framing(std::string& text, const http::Head& head, Framing framing) {
    for (const http::Field field : head.fields) append_field(text, field.name, field.value);
    if (framing == Framing::chunked) {
        text += "Transfer-Encoding: chunked\r\n";
    } else if (head.content_length || framing == Framing::length) {
        text += "Content-Length: ";
        append_number(text, head.content_length.value_or(0));
        text += "\r\n";
    }
}

}  // namespace

Forwarder::Forwarder(const ParentProxy& parent, const policy::Destination& destination)
    : authority(destination.text()), authorization(parent.login.empty() ? "" : parent.authorization()) {
    if (destination.port == 80) authority.erase(authority.rfind(':'));
}

void format_request_head(std::string& text, const http::RequestHead& head, Framing framing,
                         const Forwarder* forwarder) {
    text.append(head.method).append(" ");
    if (forwarder) text.append("http://").append(forwarder->authority);
    if (!forwarder || head.target != "*") text += head.target;
    text += " HTTP/1.1\r\n";
    append_field(text, "Host", forwarder ? forwarder->authority : head.authority);
    if (forwarder && !forwarder->authorization.empty())
        append_field(text, "Proxy-Authorization", forwarder->authorization);
    append_fields_and_framing(text, head, framing);
    if (!head.upgrade.empty()) {
        text += "Connection: Upgrade\r\n";
        append_field(text, "Upgrade", head.upgrade);
    } else if (head.accepts_trailers) {
        text += "Connection: TE\r\nTE: trailers\r\n";
    }
    text += "\r\n";
}

void format_reply_head(std::string& text, const http::ResponseHead& head, Framing framing,
                       std::string_view connection) {
    namespace beast = boost::beast::http;
    text += "HTTP/1.1 ";
    append_number(text, head.status);
    text += ' ';
    if (!head.reason.empty()) {
        text += head.reason;
    } else if (const auto known = beast::int_to_status(head.status); known != beast::status::unknown) {
        text += beast::obsolete_reason(known);
    }
    text += "\r\n";
    append_fields_and_framing(text, head, framing);
    if (head.status == 101) append_field(text, "Upgrade", head.upgrade);
    if (!connection.empty()) append_field(text, "Connection", connection);
    text += "\r\n";
}

void BodyWriter::begin(Framing framing, std::uint64_t length) {
    framing_ = framing;
    left_ = length;
}

void BodyWriter::write(std::string_view bytes) {
    if (bytes.empty() || framing_ == Framing::none) return;
    if (framing_ == Framing::length) {
        if (bytes.size() > left_) throw Error("the body is longer than its Content-Length");
        left_ -= bytes.size();
    }
    if (framing_ == Framing::chunked) {
        std::string size;
        append_number(size, bytes.size(), 16);
        link_.write(size += "\r\n");
    }
    link_.write(bytes);
    if (framing_ == Framing::chunked) link_.write("\r\n");
}

void BodyWriter::end(const http::Fields& trailers) {
    if (framing_ == Framing::length && left_ > 0) throw Error("the body is shorter than its Content-Length");
    if (framing_ == Framing::until_close) link_.end_output();
    if (framing_ != Framing::chunked) return;
    std::string last = "0\r\n";
    for (const http::Field field : trailers) append_field(last, field.name, field.value);
    link_.write(last += "\r\n");
}

}  // namespace postern::proxy
