#pragma once

#include <linux/seccomp.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "base/fd.hpp"

namespace postern::launcher {

// Sets no_new_privs, and refuses typing on the terminal, keyrings, io_uring, and sockets of any family but IP, netlink
// and Unix.
void filter_system_calls();

// A system call that is to wait for a listener's answer. Of a 32-bit program's, only kill() and socket calls are
// trapped.
struct Trap {
    long number = 0;  // SYS_…
    std::size_t argument = 0;
    std::uint32_t any_bits = 0;           // if set, only when `argument` has one of them
    std::optional<std::uint32_t> equals;  // if set instead, only when the low half of `argument` is this
};

enum class UnixSockets : std::uint8_t {
    any,      // Landlock guards them
    streams,  // a broker must see each connect()
    none,     // but for connected pairs of stream sockets
};

// Adds a filter, whose traps come before its rule on sockets. Returns the descriptor on which the calls arrive, or,
// having added nothing, an empty one: the kernel allows one listener, and a container's runtime may have it.
Fd trap_system_calls(const std::vector<Trap>& traps, UnixSockets sockets);

// Before Linux 5.19, a signal can interrupt a trapped call even while it is being handled.
bool handled_calls_can_restart();

// The rule on sockets alone.
void limit_unix_sockets(UnixSockets sockets);

// The SYS_… number of a trapped call.
long native_number(const seccomp_data& call);

}  // namespace postern::launcher
