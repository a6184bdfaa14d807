#pragma once

#include <map>

#include "proxy/entry/dispatch.hpp"
#include "proxy/entry/tcp_segment.hpp"

namespace postern::proxy {

// Makes a captured connect() tell the truth where no HTTP reply could. Its opening segment arrives on a raw socket,
// and not at the listener. Once the destination is allowed and has answered, the gate sends that segment on.
// Otherwise it answers with a reset.
class HandshakeGate {
public:
    HandshakeGate(Reactor& reactor, Services& services, Fd raw_socket, std::shared_ptr<Client> client);
    ~HandshakeGate();

    // Judges the segments that are waiting.
    void read_openings();

    // What was prepared for an accepted connection. Empty if that did not come through this gate.
    Prepared take(const Connection& connection);

private:
    struct Attempt;
    using Ends = std::pair<policy::Destination, policy::Destination>;

    void await_openings();
    void begin(TcpSegment opening);
    Task<> answer(Attempt& attempt);
    Task<> prepare(Attempt& attempt);

    Reactor& reactor_;
    Services& services_;
    DescriptorWatch watch_;
    std::shared_ptr<Client> client_;
    std::map<Ends, std::unique_ptr<Attempt>> attempts_;
};

}  // namespace postern::proxy
