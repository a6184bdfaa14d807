#include "base/say.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <climits>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "base/timed_write.hpp"

namespace postern {
namespace {

// A full pipe can be enlarged. Its reader may be a pager, or a parent that first waits for the
// exit, and then nothing is lost.
void enlarge_stderr() {
    const int size = ::fcntl(STDERR_FILENO, F_GETPIPE_SZ);
    if (size > 0 && size < limits::stderr_pipe_bytes) ::fcntl(STDERR_FILENO, F_SETPIPE_SZ, 2 * size);  // or it waits
}

// The caller may be the proxy's loop, so a stderr that has been given up on is not waited for again until it has room.
void write_to_stderr(std::string_view lines) {
    static std::atomic<bool> is_stuck = false;
    for (std::size_t at = 0; at < lines.size(); at += PIPE_BUF) {
        if (!takes_output(STDERR_FILENO)) enlarge_stderr();
        const auto time = is_stuck ? std::chrono::seconds() : limits::stderr_write_time;
        is_stuck = !write_unless_stuck(STDERR_FILENO, lines.substr(at, PIPE_BUF), time, "stderr");
        if (is_stuck) return;
    }
}

}  // namespace

void say(std::string_view text) {
    std::string lines;
    while (!text.empty()) {
        const auto end = std::min(text.find('\n'), text.size());
        lines += "postern: " + printable(text.substr(0, end)) + '\n';
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    try {
        write_to_stderr(lines);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): there is nowhere left to report it
    }
}

void say_if_read(std::string_view text) {
    if (takes_output(STDERR_FILENO)) say(text);
}

}  // namespace postern
