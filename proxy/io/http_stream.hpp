#pragma once

#include <chrono>
#include <memory>
#include <string>
#include <string_view>

#include "base/limits.hpp"
#include "proxy/http/message.hpp"

// The seam between the codecs and the rules. A codec turns bytes into heads, data and trailers, and back again.
// After a head whose has_body is false, neither data nor an end follows, except that a 101 opens both directions.
namespace postern::proxy {

class Account;

struct Breakage {
    std::string cause;
    int status = 502;
    bool stale = false;      // a connection that was believed to be open had been closed
    bool unhandled = false;  // the origin promises that it did nothing with the request
    bool needs_http1 = false;
};

class MessageListener {
public:
    virtual ~MessageListener() = default;

    virtual void on_data(std::string_view bytes) = 0;
    virtual void on_end(http::Fields& trailers) = 0;
    virtual void on_drained() = 0;                         // the stream is no longer congested
    virtual void on_broken(const Breakage& breakage) = 0;  // the listener must release the stream
};

class ReplyListener : public MessageListener {
public:
    virtual void on_head(http::ResponseHead& head) = 0;  // for each 1xx, and the final one
};

// One request and its reply, on either side. No call here calls the listener back before it returns.
class HttpStream {
public:
    virtual ~HttpStream() = default;

    virtual void send_data(std::string_view bytes) = 0;
    virtual void send_end(const http::Fields& trailers) = 0;
    virtual bool congested() const = 0;

    // A bounded amount may still arrive after a pause.
    virtual void pause(bool paused) = 0;

    // The last call. A message that is not complete by now is visibly cut off.
    virtual void release() = 0;
};

class ClientStream : public HttpStream {
public:
    virtual void send_head(const http::ResponseHead& head) = 0;
    virtual const std::shared_ptr<Account>& account() const = 0;
};

// An open connection to an origin, in any HTTP version.
class OriginConnection {
public:
    class Keeper {
    public:
        virtual ~Keeper() = default;

        // It has no request left. Gives how long it may stay open, which may be not at all.
        [[nodiscard]] virtual std::chrono::seconds keep_idle(OriginConnection& connection) = 0;
        virtual void in_use(OriginConnection& connection) = 0;

        // An HTTP/2 origin has sent its settings.
        virtual void settled() = 0;

        // The origin cannot be reached on this connection, and so probably not on the idle ones.
        virtual void lost_path() = 0;

        // The keeper destroys it once the stack has unwound.
        virtual void closed(OriginConnection& connection) = 0;
    };

    virtual ~OriginConnection() = default;

    virtual bool multiplexes() const = 0;
    virtual bool has_room() const = 0;

    // Whether the origin may have closed it without the loop having noticed yet. Costs a system call.
    virtual bool is_doubtful() const = 0;

    virtual HttpStream& open(const http::RequestHead& head, ReplyListener& listener) = 0;
    virtual void close_idle() = 0;
};

inline Breakage origin_fell_silent() {
    return {"it was silent for " + std::to_string(limits::silent_origin_time.count()) + " minutes", 504};
}

inline Breakage origin_unreachable() {
    return {.cause = "the connection to it went dead, as when the network changes", .status = 504, .stale = true};
}

}  // namespace postern::proxy
