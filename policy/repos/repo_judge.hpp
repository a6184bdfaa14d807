#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/repos/repo_scope.hpp"
#include "policy/verdict.hpp"

namespace postern::policy {

// A request of postern's own, to the same host and with the client's credentials, that tells what an id stands for.
struct RepoLookup {
    std::string target;
    std::string body;  // JSON to POST; empty for a GET

    auto operator<=>(const RepoLookup&) const = default;
};

struct LookupAnswer {
    int status = 0;
    std::string body;
};

// What is known of a request so far.
struct RepoRequest {
    Destination destination;
    std::string_view method;
    std::string_view target;
    bool has_body = false;
    std::optional<std::string_view> body;  // once a ruling has asked for it; of a push, only the start
    std::map<RepoLookup, LookupAnswer> answers;
};

enum class LfsBatch : std::uint8_t { none, download, upload };

struct RepoRuling {
    // After the last three, add what they ask for to the request and judge it again.
    enum class Step : std::uint8_t { pass, block, read_push, read_json, look_up };

    Step step = Step::block;
    Verdict verdict;         // the block, or else the rule for the repository if one has decided
    std::string condition;   // of the last three, in words: "each ref is within acme/shop:agent/*"
    RepoLookup lookup;       // of look_up
    std::string git_report;  // of a block: the only reply in which git would show it
    LfsBatch lfs_batch = LfsBatch::none;
    const Rule* lifted_by = nullptr;  // of a write that passes only because this rule of the judge spells it out
};

// Keeps writes to code hosts within the repositories that are allowed. Decides, and does nothing else.
struct RepoJudge {
    std::vector<std::shared_ptr<const CodeHost>> hosts;
    std::vector<RepoScope> scopes;
    std::string ticket_key;          // signs the URLs that the hosts give out for LFS
    bool checks_credentials = true;  // false behind a gateway, which alone knows the placeholders

    const CodeHost* find_host(const Destination& destination) const;

    // Reads nothing of a request that only reads.
    RepoRuling judge(const RepoRequest& request) const;
};

}  // namespace postern::policy
