#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "base/paths/writable_places.hpp"
#include "policy/layers/layer.hpp"
#include "policy/loading/options.hpp"
#include "policy/loading/surroundings.hpp"
#include "policy/shell/entry_match.hpp"

namespace postern::policy {

// Whether a command could have put a program at `path`, as that reads inside a fence.
bool may_be_planted(const std::filesystem::path& path, const WritablePlaces& places);

// The options of a `postern run` inside a fence. They are not to be trusted.
struct InnerOptions {
    std::string folder;
    std::vector<PolicyOptions::Given> given;

    auto fields(auto& archive) { return archive(folder, given); }
};

// Whom a policy is for.
struct Subject {
    std::vector<EntryKey> entries;      // of `commands:`
    std::vector<std::string> servers;   // of `mcp:`
    std::vector<InnerOptions> options;  // of each call that led here. What the earlier ones requested was approved.

    auto fields(auto& archive) { return archive(entries, servers, options); }
};

// All that a run's files and options say. They are read once, and added up for each command. Throws Error.
class PolicyLayers {
public:
    explicit PolicyLayers(const PolicyOptions& options);

    // Now and not for each command, so that one command cannot add a repository for the next.
    void read_remotes();

    const std::vector<EntryKey>& keys() const { return keys_; }
    std::vector<std::string> secret_names(const EntryKey& key) const;

    // Wherever any of the run's commands may write.
    WritablePlaces writable_places() const { return surroundings_.writable_places(); }

    // The entries that are for all of `command`, when it starts in `folder` with this PATH.
    std::vector<EntryKey> entries_for(std::span<const std::string> command, std::string_view search_path,
                                      const std::filesystem::path& folder) const;

    // Whether the run's own command is an agent. Loads no preset.
    bool has_agent(const Subject& subject) const;

    // For the command that the user gave.
    Policy policy_for(const Subject& subject) const;

    // For one that was asked for inside the run, whose own policy is `run`. It gets nothing of the agent's.
    Policy inner_policy_for(const Subject& subject, const Policy& run) const;

private:
    Policy add_up(const Subject& subject, const Policy* run) const;

    const PolicyOptions* options_;
    PolicySurroundings surroundings_;
    std::vector<Layer> layers_;   // the options' comes last
    std::size_t base_count_ = 0;  // those that come before --policy
    std::vector<EntryKey> keys_;
    std::optional<std::vector<RepoRule>> remotes_;
};

}  // namespace postern::policy
