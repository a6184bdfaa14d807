#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/host_pattern.hpp"
#include "policy/path_pattern.hpp"
#include "policy/source.hpp"

namespace postern::policy {

// [METHODS] HOST[:PORT][/PATH]
struct Rule {
    HostPattern hosts;
    std::vector<std::string> methods;  // in capitals; none means all
    std::optional<PathPattern> path;   // none means all
    std::string text;                  // the canonical spelling
    Source source;

    // Throws Error, which quotes the rule and says how to mend it.
    static Rule parse(std::string_view text, Purpose purpose, Source source);

    // Allows this destination alone.
    static Rule of(const Destination& destination, Source source);

    // A narrow rule that allows this request, given the readings of its path.
    static Rule for_request(const Destination& destination, std::string_view method,
                            const std::vector<Segments>& readings);

    bool is_per_request() const { return !methods.empty() || path; }
    bool covers(const Rule& other) const;
};

// The rule that a person would write to allow this destination: it names the port unless that is 443 or 80.
std::string rule_for(const Destination& destination);

}  // namespace postern::policy
