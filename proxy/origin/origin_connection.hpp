#pragma once

#include "base/limits.hpp"
#include "proxy/exchange/streams.hpp"

namespace postern::proxy {

// An open connection to an origin, in any HTTP version.
class OriginConnection {
public:
    class Keeper {
    public:
        virtual ~Keeper() = default;

        // It has no request left. False means that it must close.
        [[nodiscard]] virtual bool keep_idle(OriginConnection& connection) = 0;
        virtual void in_use(OriginConnection& connection) = 0;

        // An HTTP/2 origin has sent its settings.
        virtual void settled() = 0;

        // The keeper destroys it once the stack has unwound.
        virtual void closed(OriginConnection& connection) = 0;
    };

    virtual ~OriginConnection() = default;

    virtual bool multiplexes() const = 0;
    virtual bool has_room() const = 0;

    // Whether the origin may have closed it without the loop having noticed yet. Costs a system call.
    virtual bool is_doubtful() const = 0;

    virtual HttpStream& open(const http::RequestHead& head, ReplyListener& listener) = 0;
};

inline Breakage origin_fell_silent() {
    return {"it was silent for " + std::to_string(limits::silent_origin_time.count()) + " minutes", 504};
}

}  // namespace postern::proxy
