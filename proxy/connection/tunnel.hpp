#pragma once

#include "proxy/connection/connection.hpp"
#include "proxy/io/wakeup.hpp"
#include "proxy/route/traffic_record.hpp"

namespace postern::proxy {

// Passes bytes both ways unread, and each side's end or error on to the other.
class Tunnel {
public:
    // The side that is gone once the command has ended.
    enum class Inside : std::uint8_t { client, origin };

    // The origin may speak at once. The client's bytes wait for run().
    Tunnel(Connection& connection, std::unique_ptr<Stream> origin, TrafficRecord& record, Inside inside);
    ~Tunnel();

    Task<> run();

private:
    enum class Flow : std::uint8_t { ended, source_broke, sink_broke };

    Task<Flow> pump(Stream& source, Stream& sink, std::uint64_t& count);
    void note_phase();
    bool is_over();
    Task<> close();

    Connection& connection_;
    std::unique_ptr<Stream> origin_;
    TrafficRecord& record_;
    Inside inside_;
    Wakeup changed_;
    bool running_ = false;
    bool origin_broke_ = false;
    Task<Flow> down_;
    Task<Flow> up_;
};

}  // namespace postern::proxy
