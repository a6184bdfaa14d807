#include "proxy/io/awaiting.hpp"

#include "proxy/io/wakeup.hpp"

namespace postern::proxy {

Task<> readable(Stream& stream) {
    if (!stream.has_buffered_input()) co_await UntilReady(stream, Ready::to_read);
}

Task<bool> flushed(Stream& stream) {
    for (;;) {
        const Output output = stream.flush();
        if (output != Output::later) co_return output == Output::sent;
        co_await UntilReady(stream, Ready::to_write);
    }
}

Task<Input> read_more(Stream& stream, std::string& text) {
    constexpr std::size_t most_at_once = 16384;
    for (;;) {
        if (!stream.has_buffered_input()) co_await UntilReady(stream, Ready::to_read);
        const Received received = stream.read(stream.reactor().scratch().first(most_at_once));
        text += received.bytes;
        if (received.status != Input::later) co_return received.status;
    }
}

Task<> discard_input(Stream& stream) {
    for (Input status = Input::later; status == Input::later || status == Input::data;) {
        co_await UntilReady(stream, Ready::to_read);
        status = stream.socket().read(stream.reactor().scratch()).status;
    }
}

Task<> delivered(Stream& stream) {
    const bool sent = co_await flushed(stream);
    Wakeup wakeup(stream.reactor());
    Deadline pause(stream.reactor(), [&] { wakeup.ring(); });
    // The kernel has no event for this.
    for (int wait = 1; sent && stream.socket().is_still_sending(); wait = std::min(2 * wait, 250)) {
        pause.set(std::chrono::milliseconds(wait));
        co_await wakeup.rings();
    }
}

Task<> end_abruptly(Stream& stream) {
    stream.socket().reset_on_close();
    co_await delivered(stream);
}

}  // namespace postern::proxy
