#include "bench/load/connection.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/tcp.h>

#include <array>
#include <cstdlib>
#include <regex>

#include "base/base64.hpp"
#include "base/error.hpp"
#include "base/files.hpp"

namespace postern::bench {
namespace {

using namespace std::string_literals;

std::string with_length(const std::string& text) {
    return static_cast<char>(text.size()) + text;
}

Fd dial(const Route& route) {
    const addrinfo hints{.ai_family = AF_INET, .ai_socktype = SOCK_STREAM};
    addrinfo* found = nullptr;
    if (getaddrinfo(route.next_host.c_str(), route.next_port.c_str(), &hints, &found) != 0)
        throw Error("cannot resolve " + route.next_host);
    const Handle<addrinfo, freeaddrinfo> address(found);
    Fd socket(checked(::socket(AF_INET, SOCK_STREAM, 0), "socket"));
    const int on = 1;
    const timeval timeout{.tv_sec = 20};
    checked(setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on), "TCP_NODELAY");
    checked(setsockopt(socket.get(), SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout), "SO_RCVTIMEO");
    checked(connect(socket.get(), address->ai_addr, address->ai_addrlen), "connect");
    return socket;
}

}  // namespace

Route::Route(const Plan& chosen, const Identity& identity)
    : plan(chosen),
      next_host(plan.local_port ? "127.0.0.1" : plan.host),
      next_port(std::to_string(plan.local_port ? plan.local_port : plan.port)),
      fields{{"user-agent", "bench_load"}, {"accept-encoding", "gzip"}},
      tls(SSL_CTX_new(TLS_client_method())) {
    if (!plan.is_plain()) fields.emplace_back("authorization", "Bearer " + identity.key);
    for (int index = 0; index < plan.more_fields; ++index)
        fields.emplace_back(fmt::format("x-field-{}", index), "a value of an ordinary length; q=0.9");

    SSL_CTX_set_min_proto_version(tls.get(), TLS1_3_VERSION);
    SSL_CTX_set_ciphersuites(tls.get(), "TLS_AES_128_GCM_SHA256");
    SSL_CTX_set_read_ahead(tls.get(), 1);
    const auto name = with_length(plan.streams ? "h2" : "http/1.1");
    const std::vector<unsigned char> protocols(name.begin(), name.end());
    SSL_CTX_set_alpn_protos(tls.get(), protocols.data(), static_cast<unsigned>(protocols.size()));
    if (plan.entry == "direct") return;

    const char* url = std::getenv("HTTPS_PROXY");
    std::cmatch parts;
    if (!url || !std::regex_match(url, parts, std::regex("http://(?:(.*):(.*)@)?(.*):([0-9]+)/?")))
        throw Error("HTTPS_PROXY holds no http:// URL");
    user = parts[1].matched ? parts.str(1) : identity.user;
    password = parts[2].matched ? parts.str(2) : identity.password;
    next_host = parts[3];
    next_port = parts[4];
    if (!user.empty())
        proxy_field = fmt::format("Proxy-Authorization: Basic {}\r\n", base64_encode(user + ':' + password));
}

Connection::Connection(const Route& route) : socket_(dial(route)) {
    if (route.plan.entry == "socks5") ask_with_socks5(route);
    if (route.plan.entry == "connect" && !route.plan.asks_proxy_itself()) ask_with_connect(route);
    if (!route.plan.is_plain()) start_tls(route);
}

Connection::~Connection() {
    if (tls_) SSL_shutdown(tls_.get());
}

void Connection::write(std::string_view bytes) {
    if (!tls_)
        write_all(socket_.get(), bytes, "the connection");
    else if (SSL_write(tls_.get(), bytes.data(), static_cast<int>(bytes.size())) <= 0)
        throw Error("the connection ended during a write");
}

std::string_view Connection::read(std::span<char> buffer) {
    const auto size = tls_ ? SSL_read(tls_.get(), buffer.data(), static_cast<int>(buffer.size()))
                           : ::read(socket_.get(), buffer.data(), buffer.size());
    if (size <= 0) throw Error("the connection ended or stalled");
    return {buffer.data(), static_cast<std::size_t>(size)};
}

std::string Connection::read_exactly(std::size_t size) {
    std::string bytes(size, '\0');
    for (std::span rest(bytes); !rest.empty();) rest = rest.subspan(read(rest).size());
    return bytes;
}

void Connection::ask_with_connect(const Route& route) {
    write(fmt::format("CONNECT {0}:{1} HTTP/1.1\r\nHost: {0}:{1}\r\n{2}\r\n", route.plan.host, route.plan.port,
                      route.proxy_field));
    std::array<char, 1024> buffer{};
    std::string head;
    while (head.find("\r\n\r\n") == std::string::npos) head += read(buffer);
    if (head.substr(8, 4) != " 200") throw Error("CONNECT: " + head.substr(0, head.find('\r')));
}

void Connection::ask_with_socks5(const Route& route) {
    write(route.user.empty() ? "\5\1\0"s : "\5\2\0\2"s);
    if (read_exactly(2) == "\5\2") {
        write('\1' + with_length(route.user) + with_length(route.password));
        read_exactly(2);
    }
    const auto port = route.plan.port;
    write("\5\1\0\3"s + with_length(route.plan.host) + static_cast<char>(port >> 8) + static_cast<char>(port));
    if (!read_exactly(10).starts_with("\5\0\0\1"s)) throw Error("SOCKS5: refused");
}

void Connection::start_tls(const Route& route) {
    tls_.reset(SSL_new(route.tls.get()));
    SSL_set_fd(tls_.get(), socket_.get());
    SSL_set_tlsext_host_name(tls_.get(), route.plan.host.c_str());
    if (SSL_connect(tls_.get()) != 1) throw Error("the TLS handshake failed");
}

}  // namespace postern::bench
