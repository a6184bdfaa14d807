#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "policy/policy.hpp"

namespace postern::policy {

enum class OptionsOf : std::uint8_t {
    run,      // every option of `run`
    explain,  // those that shape the policy
    serve,    // those about hosts and secrets, --policy and --audit. The project's policy is not read.
};

// The options as typed. load_policy() checks them, and most reach their user only through the Policy: --audit as
// audit.file ("-" stays "-"), --gateway as gateway, --learn-into as learn too.
struct PolicyOptions {
    struct Given {
        std::string name;
        std::string value;

        auto fields(auto& archive) { return archive(name, value); }
    };

    OptionsOf subcommand = OptionsOf::run;
    std::vector<Given> given;

    // For --report, --learn-into, --quiet and --keep-exit-code. A flag's value is empty. The last one given counts.
    std::optional<std::string> find(std::string_view name) const;
    bool has(std::string_view name) const { return find(name).has_value(); }
};

// Reads all layers afresh, for a command that runs in the current folder, and checks them against the locks.
// Reads no secret. Throws Error.
Policy load_policy(const PolicyOptions& options, std::span<const std::string> command = {});

// The allow rules of these presets, with no layer read, as for a grant. Throws Error.
std::vector<Rule> preset_rules(std::span<const std::string> names);

}  // namespace postern::policy
