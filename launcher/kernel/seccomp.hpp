#pragma once

namespace postern::launcher {

// Sets no_new_privs, and refuses typing on the terminal, keyrings, io_uring, and sockets of any family but IP,
// netlink and, with `unix_sockets`, Unix. Connected pairs of stream sockets always work.
void filter_system_calls(bool unix_sockets);

}  // namespace postern::launcher
