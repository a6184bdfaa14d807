#pragma once

#include <memory>
#include <vector>

#include "policy/judge.hpp"
#include "policy/policy.hpp"
#include "policy/repos/repo_judge.hpp"

namespace postern::policy {

// It has no scope if the policy sets no limit.
RepoJudge repo_judge_for(const Policy& policy);

// For a grant with these rules, within the gateway's `policy`. Whichever of the two names no repository leaves the
// choice to the other. `hosts` are the code hosts that the grant's repositories may be on, beside the policy's.
RepoJudge repo_judge_for_grant(const Policy& policy, const std::vector<Rule>& allow, const std::vector<RepoRule>& repos,
                               const CodeHosts& hosts);

// Like `inner`, but each request to one of the code hosts is read, and repos() gives this.
std::shared_ptr<const Judge> with_repos(std::shared_ptr<const Judge> inner, RepoJudge repos);

}  // namespace postern::policy
