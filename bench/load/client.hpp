#pragma once

#include <memory>

#include "bench/load/connection.hpp"

namespace postern::bench {

// One connection that asks the same thing again and again.
class Client {
public:
    virtual ~Client() = default;

    // Waits for at least one whole reply, and returns how many came. A reply that is not 2xx throws Error.
    virtual int exchange() = 0;

    // Waits for the requests still in flight, and returns their number.
    virtual int finish() { return 0; }
};

std::unique_ptr<Client> http1_client(const Route& route);
std::unique_ptr<Client> http2_client(const Route& route);

}  // namespace postern::bench
