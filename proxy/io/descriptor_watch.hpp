#pragma once

#include <cstdint>
#include <functional>
#include <memory>

#include "base/fd.hpp"
#include "proxy/io/reactor.hpp"

namespace postern::proxy {

enum class Ready : std::uint8_t { to_read, to_write };

// Owns a descriptor, makes it non-blocking, and tells when it is ready.
class DescriptorWatch {
public:
    DescriptorWatch(Reactor& reactor, Fd descriptor);
    DescriptorWatch(const DescriptorWatch&) = delete;
    ~DescriptorWatch();

    int get() const { return descriptor_.get(); }

    // Calls back once. A later call replaces the callback.
    void when(Ready ready, std::function<void()> callback);
    void cancel(Ready ready);

    // Stops watching.
    Fd release();

private:
    struct State;

    Fd descriptor_;
    std::shared_ptr<State> state_;
};

}  // namespace postern::proxy
