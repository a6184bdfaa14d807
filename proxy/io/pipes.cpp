#include "proxy/io/pipes.hpp"

#include <fcntl.h>

#include <array>

namespace postern::proxy {

std::optional<Pipe> Pipes::take() {
    if (spare_) return std::exchange(spare_, std::nullopt);
    std::array<int, 2> ends{};
    if (::pipe2(ends.data(), O_CLOEXEC | O_NONBLOCK) != 0) return std::nullopt;
    ::fcntl(ends[0], F_SETPIPE_SZ, capacity);  // if the user's quota is spent, a small pipe works too
    return Pipe{Fd(ends[0]), Fd(ends[1])};
}

}  // namespace postern::proxy
