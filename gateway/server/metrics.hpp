#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <string>

#include "audit/log_recorder.hpp"
#include "gateway/grants/grant.hpp"
#include "proxy/io/memory.hpp"

namespace postern::gateway {

using Counter = std::atomic<std::uint64_t>;

// One loop's own, on cache lines of their own. No label comes from a client, so their number is fixed.
struct alignas(64) LoopCounters {
    Counter allowed;
    Counter failed;
    Counter bytes_up;
    Counter bytes_down;
    Counter secret_uses;
    std::array<Counter, policy::reason_count> blocks;
    std::array<Counter, static_cast<std::size_t>(RefusalCause::too_many_connections) + 1> refusals;
};

// Safe to share between threads, once `loops` is filled.
struct Metrics {
    std::deque<LoopCounters> loops;
    Counter connections;
    Counter connected_grants;
    Counter reloads;
    Counter failed_reloads;
    std::atomic<bool> last_reload_failed;
    std::atomic<bool> draining;
    std::atomic<bool> stalled;
    std::shared_ptr<proxy::MemoryPool> memory;

    std::string prometheus_text() const;
};

// Counts what it writes to the log.
class CountingRecorder final : public audit::LogRecorder {
public:
    CountingRecorder(audit::AuditLog& log, std::string subject, LoopCounters& counters)
        : audit::LogRecorder(log, std::move(subject)), counters_(&counters) {}

    void completed(const audit::Traffic& traffic, const policy::Verdict& verdict) override;
    void failed(const audit::Traffic& traffic, const policy::Verdict& verdict, std::string_view cause) override;
    void blocked(const audit::Traffic& traffic, const policy::Verdict& verdict) override;

private:
    void count(Counter& outcome, const audit::Traffic& traffic);

    LoopCounters* counters_;
};

}  // namespace postern::gateway
