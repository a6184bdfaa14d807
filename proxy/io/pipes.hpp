#pragma once

#include <optional>

#include "base/fd.hpp"

namespace postern::proxy {

struct Pipe {
    Fd out;
    Fd in;
};

// splice() moves bytes between sockets through a pipe. A tunnel holds one only while its reader is behind, so one
// usually serves them all.
class Pipes {
public:
    static constexpr int capacity = 1 << 20;

    // Nothing if descriptors have run out.
    std::optional<Pipe> take();

    // It must be empty.
    void give_back(Pipe pipe) { spare_ = std::move(pipe); }

private:
    std::optional<Pipe> spare_;
};

}  // namespace postern::proxy
