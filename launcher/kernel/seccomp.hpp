#pragma once

#include <linux/seccomp.h>

#include <cstdint>

#include "base/fd.hpp"

namespace postern::launcher {

enum class UnixSockets : std::uint8_t {
    any,       // Landlock guards them
    brokered,  // streams only, and each connect() and listen() waits for a broker
    none,      // but for connected pairs of stream sockets
};

// Sets no_new_privs, and refuses typing on the terminal, keyrings, io_uring, and sockets of any family but IP, netlink
// and Unix. If they are brokered, returns the descriptor on which the calls arrive.
Fd filter_system_calls(UnixSockets sockets);

// Of a brokered call. Otherwise it is connect().
bool is_listen_call(const seccomp_data& call);

}  // namespace postern::launcher
