#pragma once

#include <map>
#include <tuple>

#include "proxy/io/http_stream.hpp"
#include "proxy/origin/dialer.hpp"

namespace postern::proxy {

struct Wanted {
    bool http1_only = false;
    bool checked = false;  // the request cannot be sent twice, so look first whether the connection is still open
};

// The open connections to origins. None is shared between clients, nor outlasts the policy that allowed its address.
class OriginPool {
public:
    struct Lease {
        OriginConnection* connection = nullptr;
        bool reused = false;
    };

    OriginPool(Reactor& reactor, Dialer& dialer) : reactor_(reactor), dialer_(dialer) {}

    // A connection to open a stream on at once, if there is one.
    OriginConnection* find(const std::shared_ptr<Client>& client, const Route& route, Wanted wanted);

    Task<Lease> dial(std::shared_ptr<Client> client, std::shared_ptr<const Route> route, Wanted wanted);

    void close_idle_of(const Client& client);

    Reactor& reactor() { return reactor_; }
    Dialer& dialer() { return dialer_; }

private:
    class Group;
    struct Probe;
    using Key = std::tuple<std::shared_ptr<Client>, std::shared_ptr<const policy::Judge>, Scheme, policy::Destination>;

    void close_oldest();

    Reactor& reactor_;
    Dialer& dialer_;
    std::size_t idle_ = 0;
    std::uint64_t last_idle_number_ = 0;
    std::map<Key, std::shared_ptr<Group>, std::less<>> groups_;
};

}  // namespace postern::proxy
