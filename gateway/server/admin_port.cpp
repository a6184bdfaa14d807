#include "gateway/server/admin_port.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <array>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "proxy/http1/parser.hpp"

namespace postern::gateway {
namespace {

struct AdminPage {
    std::string_view status;
    std::string body;
};

AdminPage admin_page(const http::RequestHead& request, const Metrics& metrics) {
    if (request.method != "GET" && request.method != "HEAD") return {"405 Method Not Allowed", "only GET and HEAD\n"};
    const auto path = request.target.substr(0, request.target.find('?'));
    if (path == "/readyz" && metrics.draining) return {"503 Service Unavailable", "draining\n"};
    if (path == "/readyz" && metrics.stalled) return {"503 Service Unavailable", "stalled: is its log being read?\n"};
    if (path == "/readyz" || path == "/healthz") return {"200 OK", "ok\n"};
    if (path == "/metrics") return {"200 OK", metrics.prometheus_text()};
    return {"404 Not Found", "this is postern's admin port: it has /healthz, /readyz and /metrics\n"};
}

std::string admin_reply(const AdminPage& page, bool with_body = true) {
    return fmt::format(
        "HTTP/1.1 {}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\nContent-Length: {}\r\n"
        "Allow: GET, HEAD\r\nConnection: close\r\n\r\n{}",
        page.status, page.body.size(), with_body ? page.body : "");
}

// No result until the head is whole.
std::optional<std::string> admin_reply_to(std::string_view input, const Metrics& metrics) try {
    if (input.size() > limits::admin_request_bytes) throw Error("the request is too long");
    proxy::Http1Parser<http::RequestHead> parser;
    if (parser.next(input) != proxy::Parsed::head) return std::nullopt;
    return admin_reply(admin_page(parser.head(), metrics), parser.head().method != "HEAD");
} catch (const Error& error) {
    return admin_reply({"400 Bad Request", fmt::format("{}\n", error.what())});
}

}  // namespace

AdminPort::AdminPort(proxy::EventLoop& loop, int listener, const Metrics& metrics)
    : loop_(&loop), listener_(listener), metrics_(&metrics) {
    await_visits();
}

// Out of descriptors, the port pauses: that must neither spin nor end the gateway.
void AdminPort::await_visits() {
    const auto pause = [this] {
        accepting_ = loop_->after(std::chrono::milliseconds(100), [this] { await_visits(); });
    };
    const auto or_pause = [pause](const auto& step) {
        try {
            step();
        } catch (const Error&) {
            pause();
        }
    };
    or_pause(
        [&] { accepting_ = loop_->when_readable(listener_, [this, or_pause] { or_pause([this] { accept(); }); }); });
}

void AdminPort::accept() {
    Fd socket(::accept4(listener_, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!socket && (errno == EAGAIN || errno == ECONNABORTED)) return;
    checked(socket.get(), "cannot accept");
    if (visits_.size() >= limits::admin_connections) visits_.pop_front();
    const auto visit = visits_.insert(visits_.end(), {std::move(socket)});
    visit->deadline = loop_->after(limits::admin_request_time, [this, visit] { visits_.erase(visit); });
    visit->readable = loop_->when_readable(visit->socket.get(), [this, visit] { read(visit); });
}

void AdminPort::read(std::list<Visit>::iterator visit) {
    std::array<char, 4096> block{};
    const auto size = ::recv(visit->socket.get(), block.data(), block.size(), 0);
    if (size < 0 && errno == EAGAIN) return;
    if (size > 0) {
        const auto reply = admin_reply_to(visit->input.append(block.data(), size), *metrics_);
        if (!reply) return;
        ::send(visit->socket.get(), reply->data(), reply->size(), MSG_NOSIGNAL);  // a new socket has room for any page
    }
    visits_.erase(visit);
}

}  // namespace postern::gateway
