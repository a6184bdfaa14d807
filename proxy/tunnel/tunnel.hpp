#pragma once

#include "proxy/entry/connection.hpp"
#include "proxy/io/wakeup.hpp"

namespace postern {

// Passes bytes both ways unread, and each side's end or error on to the other.
class Tunnel {
public:
    // The origin may speak at once. The client's bytes wait for run(). The counts go to `traffic`.
    Tunnel(Connection& connection, std::unique_ptr<Stream> origin, Traffic& traffic);

    Task<> run();

    // After run(): whether the origin gave an error and nothing else.
    bool origin_failed() const { return origin_broke_ && traffic_.bytes_down == 0; }

private:
    enum class Flow : std::uint8_t { ended, source_broke, sink_broke };

    Task<Flow> pump(Stream& source, Stream& sink, std::uint64_t& count);
    bool is_over();

    Connection& connection_;
    std::unique_ptr<Stream> origin_;
    Traffic& traffic_;
    Wakeup changed_;
    bool running_ = false;
    bool origin_broke_ = false;
    Task<Flow> down_;
    Task<Flow> up_;
};

}  // namespace postern
