#include "proxy/entry/own_servers.hpp"

#include <poll.h>

#include <array>
#include <cerrno>
#include <climits>

#include "policy/address_guard.hpp"
#include "proxy/connection/tunnel.hpp"
#include "proxy/entry/request_target.hpp"
#include "proxy/http1/writer.hpp"
#include "proxy/io/socket_address.hpp"

namespace postern::proxy {
namespace {

std::optional<policy::Host> machine_name() {
    std::array<char, HOST_NAME_MAX + 1> name{};
    return ::gethostname(name.data(), HOST_NAME_MAX) == 0 ? policy::Host::parse(name.data()) : std::nullopt;
}

std::vector<policy::IpAddress> own_addresses_meant_by(const policy::Host& host) {
    static const auto own_name = machine_name();
    static const auto ipv4 = *policy::IpAddress::parse("127.0.0.1");
    static const auto ipv6 = *policy::IpAddress::parse("::1");
    if (!host.address()) {
        const bool is_own = host.text() == "localhost" || host.text().ends_with(".localhost") || host == own_name;
        return is_own ? std::vector{ipv4, ipv6} : std::vector<policy::IpAddress>();
    }
    const auto address = policy::address_behind(*host.address()).value_or(*host.address());
    const bool is_loopback = address == ipv6 || (address.is_v4() && address.bytes()[0] == 127);
    return is_loopback ? std::vector{address} : std::vector<policy::IpAddress>();
}

// On loopback the kernel answers at once, unless the listener's queue is full: then it is there all the same.
bool is_listening(const Fd& socket, SocketAddress address) {
    if (::connect(socket.get(), address.get(), address.size()) == 0) return true;
    constexpr int longest_wait_ms = 20;
    pollfd outcome{socket.get(), POLLOUT};
    return errno == EINPROGRESS && ::poll(&outcome, 1, longest_wait_ms) >= 0 && (outcome.revents & POLLERR) == 0;
}

}  // namespace

std::unique_ptr<Stream> reach_own_server(Connection& connection, const policy::Destination& destination) {
    const auto& open_inside = connection.services().open_inside;
    if (!open_inside) return nullptr;
    for (const auto& address : own_addresses_meant_by(destination.host)) {
        if (destination.port == connection.local_address().port) break;  // that is the proxy
        const SocketAddress target(address, destination.port);
        Fd socket = open_inside(target.family());
        if (socket && is_listening(socket, target))
            return std::make_unique<Socket>(connection.reactor(), std::move(socket));
    }
    return nullptr;
}

std::unique_ptr<Stream> send_to_own_server(Connection& connection, const http::RequestHead& request) {
    constexpr std::string_view scheme = "http://";
    if (!connection.services().open_inside || !request.target.starts_with(scheme)) return nullptr;
    const auto rest = std::string_view(request.target).substr(scheme.size());
    const auto destination = policy::Destination::parse(rest.substr(0, rest.find_first_of("/?")), 80);
    auto server = destination ? reach_own_server(connection, *destination) : nullptr;
    if (!server) return nullptr;
    auto head = request;
    split_target(head);
    // The client's next request may be for another host, so the connection must not be kept for it.
    if (head.upgrade.empty()) head.fields.add("Connection", "close");
    auto framing = head.has_body ? Framing::chunked : Framing::none;
    if (head.content_length) framing = Framing::length;
    std::string text;
    format_request_head(text, head, framing, nullptr);
    server->write(text);
    return server;
}

Task<> join_own_server(Connection& connection, std::unique_ptr<Stream> server) {
    TrafficRecord none;
    Tunnel tunnel(connection, std::move(server), none, Tunnel::Inside::client);
    co_await tunnel.run();
}

}  // namespace postern::proxy
