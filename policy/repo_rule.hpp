#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/source.hpp"

namespace postern::policy {

// [HOST/]OWNER/NAME[:BRANCH,...], where NAME may be *, and so may all of OWNER/NAME.
struct RepoRule {
    enum class Kind : std::uint8_t {
        named,
        remote,    // the workspace's: it counts where no named rule matches
        upstream,  // the same, for pull requests, issues and comments alone
    };

    Kind kind = Kind::named;
    std::string host;               // empty: every code host
    std::string path;               // in lower case, without .git
    std::vector<std::string> refs;  // patterns such as refs/heads/agent/*; none means all
    std::string text;               // the canonical spelling
    Source source;

    // Takes a repository's URL too. Throws Error, which quotes the rule and says how to mend it.
    static RepoRule parse(std::string_view text, Source source);

    // No result unless the URL names a host and a repository.
    static std::optional<RepoRule> of_remote(std::string_view url, Kind kind, Source source);

    bool matches(std::string_view repository) const;
    bool allows_ref(std::string_view ref) const;
};

// "Acme/Shop.git" as "acme/shop". No result unless it is two or more plain names.
std::optional<std::string> repository_path(std::string_view text);

// The rules of git-check-ref-format(1), for a name below refs/.
bool is_ref_name(std::string_view name);

}  // namespace postern::policy
