#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "audit/tally.hpp"
#include "policy/shell/entry_match.hpp"

namespace postern::run {

// One entry of a tally, on its way from a command's worker to the run.
struct TrafficCount {
    enum class Kind : std::uint8_t { allowed, learned, failed, blocked, foreseen, advice, file };

    Kind kind = Kind::allowed;
    std::string destination;
    std::uint64_t count = 0;
    std::string text;
    audit::FirstBlock block;
    RefusedFile file;

    auto fields(auto& archive) {
        return archive(kind, destination, count, text, block.reason, block.rule, block.source.kind, block.source.text,
                       block.why, block.fix, block.foreseen, block.approvable, block.asker, file);
    }
};

struct CommandTraffic {
    bool is_part = false;
    bool is_agents_hook = false;
    policy::EntryKey name;  // under which --learn lists its hosts; empty for the policy's top level
    std::vector<TrafficCount> counts;

    auto fields(auto& archive) { return archive(is_part, is_agents_hook, name, counts); }
};

// What `tally` has gained since it was `earlier`.
std::vector<TrafficCount> counts_of(const audit::Tally& tally, const audit::Tally& earlier = {});

void add_counts(audit::Tally& tally, const std::vector<TrafficCount>& counts);

}  // namespace postern::run
