#pragma once

#include <optional>
#include <span>
#include <string>

#include "policy/repos/repo_judge.hpp"

namespace postern::policy {

// Checks one request's writes against every scope, and words its blocks. What gives false or no result has left the
// reason in `ruling`.
class WriteCheck {
public:
    WriteCheck(const CodeHost& host, std::span<const RepoScope> scopes, const RepoRequest& request);

    bool may_write(const std::string& repository, RepoAccess needs);

    // The rule that limits the refs of a repository, if any does.
    std::optional<std::string> ref_limit(const std::string& repository) const;

    // Without a `ref`, it could be any.
    bool may_move(const std::string& repository, const std::optional<std::string>& ref);

    // The repository that the host has named in its answer.
    std::optional<std::string> look_up(const RepoLookup& lookup);

    bool block(std::string why, std::string fix, Reason reason = Reason::outside_repository);
    bool ask(RepoRuling::Step step, std::string condition);

    std::string subject;  // of a block's sentence: "POST /user/repos", "a push"
    RepoRuling ruling;

private:
    std::string rule_naming(const std::string& repository) const;

    const CodeHost* host_;
    std::span<const RepoScope> scopes_;
    const RepoRequest* request_;
};

}  // namespace postern::policy
