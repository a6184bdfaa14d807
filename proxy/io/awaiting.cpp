#include "proxy/io/awaiting.hpp"

namespace postern {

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

Task<> end_gently(Stream& stream) {
    stream.end_output();
    const bool sent = co_await flushed(stream);
    if (!sent) co_return;
    for (Input status = Input::later; status == Input::later || status == Input::data;) {
        co_await UntilReady(stream, Ready::to_read);
        status = stream.socket().read(stream.reactor().scratch()).status;
    }
}

}  // namespace postern
