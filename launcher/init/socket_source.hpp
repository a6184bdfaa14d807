#pragma once

#include "launcher/init/channel.hpp"

namespace postern::launcher {

// Makes sockets in a fence's network, by asking its first process. Several processes may share one.
class SocketSource {
public:
    explicit SocketSource(Channel requests) : requests_(std::move(requests)) {}

    // Non-blocking. Empty if none can be had.
    Fd open(int family, int type, int protocol = 0) const;

    int descriptor() const { return requests_.descriptor(); }

private:
    Channel requests_;
};

// The first process's side. Returns false once nobody is left to ask.
bool answer_socket_request(const Channel& requests);

}  // namespace postern::launcher
