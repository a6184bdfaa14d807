#include "proxy/origin/dialer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/limits.hpp"
#include "proxy/origin/connect.hpp"
#include "proxy/origin/parent_socks.hpp"
#include "proxy/origin/parent_tunnel.hpp"
#include "proxy/route/refusal.hpp"

namespace postern::proxy {
namespace {

bool is_this_machine(const policy::IpAddress& address, const std::vector<policy::IpAddress>& own) {
    const bool loopback_or_any = address.is_v4() ? address.bytes()[0] == 127 || address.bytes()[0] == 0
                                                 : address.first_bits(127) == policy::IpAddress();
    return loopback_or_any || std::ranges::find(own, address) != own.end();
}

}  // namespace

Task<Dialed> Dialer::dial_tunnel(const Route& route) {
    return in_time(reach(route, false));
}

Task<Dialed> Dialer::dial_http(const Route& route, Protocols protocols) {
    if (route.scheme == Scheme::https) return in_time(reach_securely(route, protocols));
    return in_time(reach(route, route.scheme == Scheme::http));
}

Task<Dialed> Dialer::in_time(Task<Dialed> dial) {
    const bool finished = co_await finishes_within(reactor_, limits::dial_time, dial);
    if (!finished) throw Refusal::failure(fmt::format("no connection after {} s", limits::dial_time.count()), 504);
    co_return dial.result();
}

Task<Dialed> Dialer::reach(const Route& route, bool for_cleartext_http) {
    const policy::Destination& destination = route.destination;
    const ParentProxy* parent = parent_for(route, for_cleartext_http);
    Dialed dialed;
    dialed.http2 = route.scheme == Scheme::cleartext_http2;
    if (!parent) {
        const auto addresses = co_await resolver_.resolve(destination.host, route.judged_by.get());
        const auto allowed = permitted(route, addresses);
        co_await refuse_if_proxy(destination, allowed, false);
        auto connecting = connect_to_any(reactor_, allowed, destination.port, open_tcp_socket);
        dialed.stream = co_await connecting;
        co_return dialed;
    }
    if (!through_gateway()) {
        const auto addresses = co_await addresses_if_known(destination.host, route.judged_by.get());
        for (const auto& address : addresses) permitted(route, {address});  // the proxy may pick any of them
        co_await refuse_if_proxy(destination, addresses, true);
    }
    dialed.stream = co_await reach_parent(*parent);
    if (parent->socks) {
        co_await open_socks_tunnel(*dialed.stream, *parent, destination);
    } else if (for_cleartext_http) {
        dialed.forwarder = parent;
    } else {
        co_await open_parent_tunnel(*dialed.stream, *parent, destination, through_gateway());
    }
    co_return dialed;
}

const ParentProxy* Dialer::parent_for(const Route& route, bool for_cleartext_http) const {
    const auto& usual = for_cleartext_http ? routing_.for_http : routing_.for_other;
    const ParentProxy* parent = usual ? &*usual : nullptr;
    if (route.via && !through_gateway()) parent = route.via;
    return parent && !routing_.is_direct(route.destination) ? parent : nullptr;
}

// By any of its names. To a proxy that is asked for it, loopback is itself.
Task<> Dialer::refuse_if_proxy(const policy::Destination& destination, const std::vector<policy::IpAddress>& addresses,
                               bool through_parent) {
    const auto is_here = [this](const auto& address) { return is_this_machine(address, resolver_.own_addresses()); };
    for (const ParentProxy* parent : routing_.proxies()) {
        if (parent->address.port != destination.port) continue;
        const auto its = co_await addresses_if_known(parent->address.host);
        const bool both_here =
            std::ranges::any_of(addresses, is_here) && (through_parent || std::ranges::any_of(its, is_here));
        if (parent->address.host != destination.host && !both_here &&
            std::ranges::find_first_of(addresses, its) == addresses.end())
            continue;
        throw Refusal::blocked(policy::Reason::denied,
                               fmt::format("it is the proxy {}, through which any host could be reached, so no rule "
                                           "opens it; have the tool use the proxy in $HTTPS_PROXY",
                                           parent->address.text()));
    }
}

Task<Dialed> Dialer::reach_securely(const Route& route, Protocols protocols) {
    Dialed dialed = co_await reach(route, false);
    dialed.http2 = co_await secure(dialed.stream, route.destination.host, protocols);
    co_return dialed;
}

Task<std::unique_ptr<Stream>> Dialer::dial_parent(const ParentProxy& parent) {
    const auto addresses = co_await resolver_.resolve(parent.address.host);
    auto connecting = connect_to_any(reactor_, addresses, parent.address.port, open_tcp_socket);
    std::unique_ptr<Stream> stream = co_await connecting;
    if (parent.tls) co_await secure(stream, parent.address.host, Protocols::http1);
    co_return stream;
}

Task<std::unique_ptr<Stream>> Dialer::reach_parent(const ParentProxy& parent) {
    try {
        auto stream = co_await dial_parent(parent);
        co_return stream;
    } catch (const Error& error) {
        throw Refusal::failure(fmt::format("the proxy {}: {}", parent.address.text(), error.what()));
    }
}

// Gives whether HTTP/2 was agreed on.
Task<bool> Dialer::secure(std::unique_ptr<Stream>& stream, const policy::Host& host, Protocols protocols) {
    TlsStream& secured = tls_.connect(stream, host, protocols);
    Deferred while_the_hello_travels(reactor_, [this] { tls_.read_trust(); });
    while_the_hello_travels.after_this_event();
    const bool shook_hands = co_await secured.handshake();
    if (!shook_hands) throw Refusal::failure(secured.failure());
    co_return secured.negotiated_http2();
}

// A company's proxy makes its own lookup, and behind one this machine often cannot resolve outside names at all.
// What it can resolve is still judged.
Task<std::vector<policy::IpAddress>> Dialer::addresses_if_known(const policy::Host& host, const void* asker) {
    auto lookup = resolver_.resolve(host, asker);
    std::chrono::milliseconds timeout = limits::lookup_time_behind_proxy;
    if (unanswered_.contains(host)) timeout /= 40;
    const bool answered = co_await finishes_within(reactor_, timeout, lookup);
    if (!answered && unanswered_.size() < limits::cached_lookups) unanswered_.insert(host);
    try {
        co_return answered ? lookup.result() : std::vector<policy::IpAddress>();
    } catch (const Refusal&) {
        co_return std::vector<policy::IpAddress>();
    }
}

std::vector<policy::IpAddress> Dialer::permitted(const Route& route, const std::vector<policy::IpAddress>& addresses) {
    const auto& own = resolver_.own_addresses();
    const bool own_port = std::ranges::find(own_ports_, route.destination.port) != own_ports_.end();
    std::vector<policy::IpAddress> result;
    policy::Verdict block;
    for (const policy::IpAddress& address : addresses) {
        policy::Verdict verdict = route.judged_by->judge_address(route.destination, address, own);
        if (own_port && is_this_machine(address, own)) {
            verdict = {.reason = policy::Reason::private_address, .why = "it is one of this proxy's own ports"};
        }
        if (verdict.allowed) {
            result.push_back(address);
        } else {
            block = std::move(verdict);
        }
    }
    if (result.empty()) throw Refusal::blocked(std::move(block));
    return result;
}

}  // namespace postern::proxy
