#pragma once

#include <sys/socket.h>
#include <sys/types.h>

#include <map>
#include <string>
#include <utility>

#include "base/fd.hpp"

namespace postern::launcher {

struct SocketAddress {
    sockaddr_storage bytes{};
    socklen_t size = 0;

    // Leads to the file that is open as `file`, wherever it is moved.
    static SocketAddress of_file(const Fd& file);

    const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&bytes); }

    // Empty unless it names a file. An abstract name belongs to the fence's own network.
    std::string path() const;
};

// The error that a socket of `type` meets on its way to `file`, before any contact: ECONNREFUSED if nothing listens.
int probe_socket_file(const Fd& file, int type);

// The sockets that the command may reach. Each is known by its file, since paths can be moved, and the file is kept
// open, so that no other gets its number.
class SocketFiles {
public:
    // Both ignore what is no socket.
    void add_allowed(Fd file);
    void add_own(Fd file);

    bool contains(const Fd& file) const;

private:
    using Files = std::map<std::pair<dev_t, ino_t>, Fd>;

    Files allowed_;
    Files own_;
    std::size_t next_sweep_ = 0;
};

}  // namespace postern::launcher
