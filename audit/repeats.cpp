#include "audit/repeats.hpp"

#include <algorithm>
#include <utility>

#include "base/limits.hpp"

namespace postern::audit {

Repeats::Count* Repeats::count_for(const Key& key, std::size_t written, Clock::time_point now) {
    if (series_.size() >= limits::audit_remembered_hosts && !series_.contains(key)) write_all();
    auto& series = series_[key];
    series.last_seen = now;
    if (series.seen++ < written) return nullptr;
    if (series.waiting.count == 0) {
        ++waiting_;
        series.due = now + series.interval;
        series.interval = std::min(2 * series.interval, limits::audit_longest_count_interval);
    }
    ++series.waiting.count;
    return &series.waiting;
}

bool Repeats::write_due(Clock::time_point now) {
    if (now < next_look_) return waiting_ > 0;
    next_look_ = now + limits::audit_first_count_interval;
    for (auto place = series_.begin(); place != series_.end();) {
        const bool is_over = now - place->second.last_seen >= limits::audit_repeats_forgotten;
        if (is_over || now >= place->second.due) write(place->first, place->second);
        place = is_over ? series_.erase(place) : std::next(place);
    }
    return waiting_ > 0;
}

void Repeats::write_all() {
    for (auto& [key, series] : series_) write(key, series);
    series_.clear();
}

void Repeats::write(const Key& key, Series& series) {
    if (series.waiting.count == 0) return;
    --waiting_;
    write_(key.event, std::exchange(series.waiting, {}));
}

}  // namespace postern::audit
