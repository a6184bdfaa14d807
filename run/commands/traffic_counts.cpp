#include "run/commands/traffic_counts.hpp"

namespace postern::run {
namespace {

using CountKind = TrafficCount::Kind;

TrafficCount count_for(const policy::Destination& destination, bool /*detail*/) {
    return {.destination = destination.text()};
}

TrafficCount count_for(const policy::Destination& destination, const std::string& cause) {
    return {.destination = destination.text(), .text = cause};
}

TrafficCount count_for(const std::pair<policy::Destination, std::string>& advice, bool /*detail*/) {
    return count_for(advice.first, advice.second);
}

TrafficCount count_for(const audit::BlockKey& key, const audit::FirstBlock& block) {
    return {.destination = key.destination ? key.destination->text() : "", .block = block};
}

TrafficCount count_for(const audit::FileKey& /*key*/, const RefusedFile& file) {
    return {.file = file};
}

void add_gains(std::vector<TrafficCount>& counts, CountKind kind, const auto& now, const auto& earlier) {
    for (const auto& [key, entry] : now.entries) {
        const auto known = earlier.entries.find(key);
        auto gain = count_for(key, entry.detail);
        gain.kind = kind;
        gain.count = entry.count - (known == earlier.entries.end() ? 0 : known->second.count);
        if (gain.count > 0) counts.push_back(std::move(gain));
    }
}

template <typename Key, typename Detail, std::size_t Most>
void add_many(audit::Counts<Key, Detail, Most>& counts, const Key& key, const Detail& detail, std::uint64_t count) {
    counts.add(key, detail);
    const auto found = counts.entries.find(key);
    (found == counts.entries.end() ? counts.unlisted : found->second.count) += count - 1;
}

}  // namespace

std::vector<TrafficCount> counts_of(const audit::Tally& tally, const audit::Tally& earlier) {
    std::vector<TrafficCount> counts;
    add_gains(counts, CountKind::allowed, tally.allowed, earlier.allowed);
    add_gains(counts, CountKind::learned, tally.learned, earlier.learned);
    add_gains(counts, CountKind::failed, tally.failed, earlier.failed);
    add_gains(counts, CountKind::blocked, tally.blocked, earlier.blocked);
    add_gains(counts, CountKind::foreseen, tally.foreseen, earlier.foreseen);
    add_gains(counts, CountKind::advice, tally.advice, earlier.advice);
    add_gains(counts, CountKind::file, tally.credentials, earlier.credentials);
    add_gains(counts, CountKind::file, tally.files, earlier.files);
    return counts;
}

void add_counts(audit::Tally& tally, const std::vector<TrafficCount>& counts) {
    for (const auto& [kind, name, count, text, block, file] : counts) {
        if (kind == CountKind::file)
            add_many(file.credential ? tally.credentials : tally.files, {file.path, file.access, file.setting}, file,
                     count);
        const auto destination = policy::Destination::parse(name);
        if (kind == CountKind::blocked || kind == CountKind::foreseen)
            add_many(kind == CountKind::blocked ? tally.blocked : tally.foreseen, {destination, block.reason}, block,
                     count);
        if (!destination) continue;
        if (kind == CountKind::allowed) add_many(tally.allowed, *destination, false, count);
        if (kind == CountKind::learned) add_many(tally.learned, *destination, false, count);
        if (kind == CountKind::failed) add_many(tally.failed, *destination, text, count);
        if (kind == CountKind::advice) add_many(tally.advice, {*destination, text}, false, count);
    }
}

}  // namespace postern::run
