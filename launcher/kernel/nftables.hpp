#pragma once

#include <cstdint>
#include <string>

namespace postern::launcher {

// The netlink batch for this ruleset, or its IPv6 twin:
//
//     table ip postern {
//         chain in  { type filter hook prerouting priority 0;
//                     meta l4proto tcp tcp flags & (syn | ack) == syn ip daddr != 127.0.0.0/8 tproxy to 127.0.0.1:PORT
//                     }
//         chain out { type filter hook output priority 0; meta l4proto != tcp ip daddr != 127.0.0.0/8 drop }
//     }
//
// A drop on the way out is an error for the sender, so QUIC and ping fail at once.
std::string capture_rules(int family, std::uint16_t port);

}  // namespace postern::launcher
