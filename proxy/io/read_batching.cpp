#include "proxy/io/read_batching.hpp"

#include <sys/socket.h>

namespace postern::proxy {
namespace {

// The end of a transfer waits once. That is little beside the time that this many bytes take.
constexpr std::size_t long_transfer_bytes = 4UL << 20U;
constexpr int batch_bytes = 256 * 1024;
constexpr std::chrono::milliseconds wait_for_batch{1};

void report_readable_from(int socket, int bytes) {
    ::setsockopt(socket, SOL_SOCKET, SO_RCVLOWAT, &bytes, sizeof bytes);
}

}  // namespace

void ReadBatching::note_read(Reactor& reactor, int socket, std::size_t count) {
    unanswered_ += count;
    if (unanswered_ < long_transfer_bytes) return;
    if (!lull_) {
        report_readable_from(socket, batch_bytes);
        lull_ = std::make_unique<Deadline>(reactor, [this, socket] {
            unanswered_ = long_transfer_bytes - batch_bytes;  // if more comes, the transfer goes on
            stop(socket);
        });
    }
    lull_->set(wait_for_batch);
}

void ReadBatching::note_write(int socket) {
    unanswered_ = 0;
    if (lull_) stop(socket);
}

void ReadBatching::stop(int socket) {
    report_readable_from(socket, 1);
    lull_.reset();
}

}  // namespace postern::proxy
