#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_writer.hpp"
#include "base/limits.hpp"

namespace postern::audit {

// Traffic that is counted instead of getting a line each time, so that a loop cannot fill the disk.
class Repeats {
public:
    using Clock = std::chrono::steady_clock;

    // What the traffic of one count has in common.
    struct Key {
        std::string_view event;  // one of audit_event
        std::string subject;
        std::string destination;
        std::string_view reason;  // a reason's code

        auto operator<=>(const Key&) const = default;
    };

    struct Count {
        std::uint64_t count = 0;
        std::uint64_t bytes_up = 0;
        std::uint64_t bytes_down = 0;
        std::vector<std::string> secrets;
        std::function<void(JsonObject&)> describe;  // writes the line's other members
    };

    using Write = std::function<void(std::string_view event, const Count&)>;

    explicit Repeats(Write write) : write_(std::move(write)) {}

    // Where to count one more of `key`, or null if it may have a line of its own, as the first `written` may.
    Count* count_for(const Key& key, std::size_t written, Clock::time_point now);

    // Returns whether any count is still to be written.
    bool write_due(Clock::time_point now);
    void write_all();

private:
    struct Series {
        std::size_t seen = 0;
        Count waiting;
        Clock::time_point last_seen;
        Clock::time_point due;
        std::chrono::seconds interval = limits::audit_first_count_interval;
    };

    void write(const Key& key, Series& series);

    Write write_;
    std::map<Key, Series> series_;
    std::size_t waiting_ = 0;
    Clock::time_point next_look_;
};

}  // namespace postern::audit
