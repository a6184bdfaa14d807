#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "policy/repo_rule.hpp"
#include "policy/repos/code_host.hpp"
#include "policy/secret_spec.hpp"

namespace postern::policy {

// The repositories that one party lets a command write to. A write must be within every scope that is in force.
struct RepoScope {
    enum class Kind : std::uint8_t { run, locked_run_without_approver, run_with_locked_options, lock, gateway, grant };

    Kind kind = Kind::run;
    std::vector<RepoRule> repos;
    std::vector<Rule> allow;          // the party's rules for the code hosts' own names
    Source source;                    // of a lock
    std::vector<SecretSpec> secrets;  // a run's, for their token URLs

    // Whether it is `*` and nothing narrower, which sets no limit at all.
    bool is_open() const;

    // The rules that decide for a repository: of those that match, the narrowest.
    std::vector<const RepoRule*> rules_for(const CodeHost& host, std::string_view repository) const;

    // The allow rule that spells out this method and path, with no wildcard, or the token URL that it is.
    const Rule* rule_naming(const Destination& destination, std::string_view method, std::string_view target) const;
    bool names_host(const Destination& destination) const;

    // What would widen it, and words to end a block's cause with. A lock has no fix.
    std::string repo_fix(const std::string& rule) const;
    std::string allow_fix(const std::string& rule) const;
    std::string decided_by() const;
};

}  // namespace postern::policy
