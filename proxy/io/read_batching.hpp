#pragma once

#include <cstddef>
#include <memory>

#include "proxy/io/deadline.hpp"

namespace postern::proxy {

// In a long transfer, waking up for each packet costs more than moving its bytes. So once much has come without an
// answer, the kernel reports the socket readable only for a large batch, or after a short wait for the rest.
class ReadBatching {
public:
    void note_read(Reactor& reactor, int socket, std::size_t count);
    // A peer that was answered may be waiting for its next answer.
    void note_write(int socket);

private:
    void stop(int socket);

    std::size_t unanswered_ = 0;
    std::unique_ptr<Deadline> lull_;  // only while batching
};

}  // namespace postern::proxy
