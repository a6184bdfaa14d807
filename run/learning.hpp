#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "audit/tally.hpp"
#include "base/paths/writable_places.hpp"
#include "policy/layers/presets.hpp"
#include "policy/layers/registry_advice.hpp"

namespace postern::run {

// The end of a run with --learn or --learn-into.
class Learning {
public:
    // Throws Error now, and not after a long run, if `file` is no policy or cannot be written.
    Learning(const policy::Policy& policy, const std::optional<std::string>& file, const WritablePlaces& places);

    // Says or writes the policy. If it cannot be written, says it and throws Error.
    // Each tally has the keys of its entry, as {"commands", "npm"}, or none for the top level.
    void conclude(const std::map<std::vector<std::string>, audit::Tally>& tallies) const;

private:
    std::vector<std::string> take_registries(std::vector<policy::Destination>& hosts) const;
    std::string existing_text() const;
    void write(std::string_view text) const;

    std::optional<policy::PresetCatalog> catalog_;
    policy::PathBase base_;
    policy::UnusedTokens unused_tokens_;
    bool had_caches_ = false;
    bool has_rules_in_options_ = false;
    std::optional<std::filesystem::path> file_;
    std::filesystem::path resolved_;  // before the command could plant a link
    bool existed_ = false;
};

}  // namespace postern::run
