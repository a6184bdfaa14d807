#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "policy/rule.hpp"

namespace postern::policy {

// Where one of a code host's interfaces starts: api.github.com/repos.
struct Endpoint {
    HostPattern hosts;
    std::string path;  // empty for the root
};

// What a write needs, least first.
enum class RepoAccess : std::uint8_t { none, contribute, write };

// Writes that are allowed in a repository, and have the same effect.
struct WriteList {
    struct Route {
        std::vector<std::string> methods;
        PathPattern path;  // below the repository
    };

    std::vector<Route> rest;
    std::vector<std::string> mutations;
    RepoAccess needs = RepoAccess::write;

    // The ref that they move: empty for none, "unknown", or a name that ends in {FIELD}, or in {**} for the route's **.
    std::string moves;
};

// Hosts of a provider that lets anyone take a name, of which only those with these numbers are the code host's.
struct NumberedHosts {
    HostPattern hosts;  // with one *, at the end of its first label
    std::vector<std::pair<unsigned, unsigned>> ranges;
};

// All that is particular to GitHub or GitLab: the `code_host:` of a preset. See configs/presets/github.yaml.
struct CodeHost {
    std::vector<std::string> names;  // in remotes' URLs; the first is the usual one
    std::vector<HostPattern> hosts;  // all that the preset opens
    std::vector<NumberedHosts> numbered;
    bool nested = false;  // groups hold groups, and the API takes a repository as one escaped segment

    std::vector<Endpoint> git;        // before OWNER/NAME.git
    std::vector<Endpoint> lfs;        // before OWNER/NAME/objects/batch
    std::vector<Endpoint> rest;       // before OWNER/NAME
    std::vector<Endpoint> by_number;  // before a repository's number, where a GET gives its name
    std::vector<Endpoint> graphql;

    std::vector<Rule> reads;  // POSTs that change nothing
    std::vector<WriteList> writes;
    std::vector<std::string> text_commands;  // lines of a comment that the host would carry out

    std::vector<std::string> id_fields;    // of a mutation's input: a node that it changes
    std::vector<std::string> name_fields;  // the same, by a repository's name
    std::string node_query;                // asks for the repository of the node $id
    std::vector<std::string> name_at;      // JSON pointers to the name in the host's answers

    Source source;
};

}  // namespace postern::policy
