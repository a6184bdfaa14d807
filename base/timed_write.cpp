#include "base/timed_write.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <climits>

#include "base/error.hpp"

namespace postern {
namespace {

// Another writer may take the room that poll() saw. Sockets, and pipes since Linux 6.4, can then refuse to wait.
ssize_t write_without_waiting(int descriptor, std::string_view piece) {
    const iovec part{const_cast<char*>(piece.data()), piece.size()};  // NOLINT(*-const-cast): iovec has no const
    const bool is_stream = ::lseek(descriptor, 0, SEEK_CUR) < 0;
    const auto count = is_stream ? ::pwritev2(descriptor, &part, 1, -1, RWF_NOWAIT) : -1;
    return count >= 0 || (is_stream && errno == EAGAIN) ? count : ::write(descriptor, piece.data(), piece.size());
}

}  // namespace

bool takes_output(int descriptor, std::chrono::milliseconds time) {
    pollfd writable{descriptor, POLLOUT, 0};
    return TEMP_FAILURE_RETRY(::poll(&writable, 1, static_cast<int>(time.count()))) != 0;
}

bool write_unless_stuck(int descriptor, std::string_view bytes, std::chrono::milliseconds time, std::string_view name) {
    while (!bytes.empty()) {
        if (!takes_output(descriptor, time)) return false;
        const auto count = write_without_waiting(descriptor, bytes.substr(0, PIPE_BUF));
        if (count < 0 && errno != EAGAIN && errno != EINTR) throw_errno(fmt::format("cannot write {}", name));
        if (count > 0) bytes.remove_prefix(static_cast<std::size_t>(count));
    }
    return true;
}

}  // namespace postern
