#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "gateway/server/metrics.hpp"

namespace postern::gateway {

// Each grant's open connections and memory, over all loops. Safe to share between threads.
class Seats {
public:
    Seats(std::size_t most_per_grant, Metrics& metrics) : most_per_grant_(most_per_grant), metrics_(&metrics) {}

    // Null if the grant has all it may. The seat is free again when the result is dropped.
    std::shared_ptr<void> take(const std::string& grant_id);

    // While the grant has a seat.
    std::shared_ptr<proxy::MemoryBudget> memory_of(const std::string& grant_id) const;

    bool has_any(const std::string& grant_id) const;
    std::size_t most_per_grant() const { return most_per_grant_; }

private:
    struct Taken {
        std::size_t count = 0;
        std::shared_ptr<proxy::MemoryBudget> memory;
    };

    void release(const std::string& grant_id);

    std::size_t most_per_grant_;
    Metrics* metrics_;
    mutable std::mutex mutex_;
    std::unordered_map<std::string, Taken> taken_;
};

}  // namespace postern::gateway
