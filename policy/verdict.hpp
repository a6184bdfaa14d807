#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "policy/source.hpp"

namespace postern::policy {

enum class Reason : std::uint8_t {
    not_allowed,
    denied,
    private_address,
    name_mismatch,
    malformed,
    not_approved,
    foreign_credential,
    outside_repository,
};
inline constexpr std::size_t reason_count = static_cast<std::size_t>(Reason::outside_repository) + 1;

std::string_view reason_code(Reason reason);  // "not-allowed"
std::optional<Reason> parse_reason(std::string_view code);

// The default is a block.
struct Verdict {
    bool allowed = false;
    Reason reason = Reason::not_allowed;  // of a block
    std::string rule;                     // the rule that decided, if one did
    Source source;                        // where that rule stands
    std::string why;                      // of a block, in words: "it is not on the allowlist"
    std::string fix;                      // of a block: "--allow cdn.example.com"
    bool foreseen = false;                // a block by the user's own deny rule, which does not fail the run
    bool approvable = false;              // a block that an approval may lift
    bool per_request = false;             // of a connection: it must be inspected, and each request judged
    bool learned = false;                 // allowed only because of --learn
    bool may_be_opaque = true;            // of a connection: what is not HTTP, such as SSH, may be tunnelled
};

}  // namespace postern::policy
