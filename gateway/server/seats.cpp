#include "gateway/server/seats.hpp"

namespace postern::gateway {

std::shared_ptr<void> Seats::take(const std::string& grant_id) {
    {
        const std::scoped_lock lock(mutex_);
        auto& [count, memory] = taken_[grant_id];
        if (count >= most_per_grant_) return nullptr;
        if (count++ == 0) memory = std::make_shared<proxy::MemoryBudget>(metrics_->memory);
        ++metrics_->connections;
        metrics_->connected_grants = taken_.size();
    }
    return {this, [grant_id](Seats* seats) { seats->release(grant_id); }};
}

std::shared_ptr<proxy::MemoryBudget> Seats::memory_of(const std::string& grant_id) const {
    const std::scoped_lock lock(mutex_);
    return taken_.at(grant_id).memory;
}

bool Seats::has_any(const std::string& grant_id) const {
    const std::scoped_lock lock(mutex_);
    return taken_.contains(grant_id);
}

void Seats::release(const std::string& grant_id) {
    const std::scoped_lock lock(mutex_);
    if (--taken_[grant_id].count == 0) taken_.erase(grant_id);
    --metrics_->connections;
    metrics_->connected_grants = taken_.size();
}

}  // namespace postern::gateway
