#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

#include "gateway/server/metrics.hpp"

namespace postern::gateway {

// Counts each grant's open connections over all loops. Safe to share between threads.
class Seats {
public:
    Seats(std::size_t most_per_grant, Metrics& metrics) : most_per_grant_(most_per_grant), metrics_(&metrics) {}

    // Null if the grant has all it may. The seat is free again when the result is dropped.
    std::shared_ptr<void> take(const std::string& grant_id);

    bool has_any(const std::string& grant_id) const;
    std::size_t most_per_grant() const { return most_per_grant_; }

private:
    void release(const std::string& grant_id);

    std::size_t most_per_grant_;
    Metrics* metrics_;
    mutable std::mutex mutex_;
    std::unordered_map<std::string, std::size_t> taken_;
};

}  // namespace postern::gateway
