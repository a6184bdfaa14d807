#pragma once

#include <coroutine>
#include <string>

#include "proxy/io/socket.hpp"
#include "proxy/io/task.hpp"

// Streams, for coroutines.
namespace postern::proxy {

class UntilReady : public std::suspend_always {
public:
    UntilReady(DescriptorWatch& watch, Ready ready) : watch_(watch), ready_(ready) {}
    UntilReady(Stream& stream, Ready ready) : UntilReady(stream.socket().watch(), ready) {}
    UntilReady(const UntilReady&) = delete;
    ~UntilReady() { watch_.cancel(ready_); }

    void await_suspend(std::coroutine_handle<> waiter) {
        watch_.when(ready_, [waiter] { waiter.resume(); });
    }

private:
    DescriptorWatch& watch_;
    Ready ready_;
};

Task<> readable(Stream& stream);

// False if the connection broke first.
Task<bool> flushed(Stream& stream);

// Appends what comes next to `text`, and gives Input::data or how the stream ended.
Task<Input> read_more(Stream& stream, std::string& text);

// Until the peer hangs up. Closing on unread input would reset the connection, and the peer could lose the reply that
// tells it what went wrong.
Task<> discard_input(Stream& stream);

// Waits until the kernel has sent on all that it was given, which a reset would discard.
Task<> delivered(Stream& stream);

// Sends what is queued, and has the peer see an error after it.
Task<> end_abruptly(Stream& stream);

}  // namespace postern::proxy
