#pragma once

#include "proxy/connection/connection.hpp"
#include "proxy/io/descriptor_watch.hpp"

namespace postern::proxy {

// Accepts connections, and turns away at once those that there is no room for.
class Listener {
public:
    Listener(Reactor& reactor, Fd socket, Connections& connections, Connections::Serve serve);

    // Accepts what is waiting, and closes the socket. The connections go on, and need the listener to stay.
    void stop();

private:
    void await_clients();
    bool accept_one();
    void turn_away(Fd client, std::string_view why);

    DescriptorWatch watch_;
    Connections& connections_;
    Connections::Serve serve_;
    Fd reserve_;  // given up to accept a client that must be told that descriptors have run out
    Deadline retry_;
    bool has_complained_ = false;
};

}  // namespace postern::proxy
