#include "policy/verdict.hpp"

#include <algorithm>
#include <array>

namespace postern::policy {
namespace {

// In the order of Reason.
constexpr std::array<std::string_view, reason_count> reason_codes{
    "not-allowed", "denied",       "private-address",    "name-mismatch",
    "malformed",   "not-approved", "foreign-credential", "outside-repository"};

}  // namespace

std::string_view reason_code(Reason reason) {
    return reason_codes.at(static_cast<std::size_t>(reason));
}

std::optional<Reason> parse_reason(std::string_view code) {
    const auto* const found = std::ranges::find(reason_codes, code);
    if (found == reason_codes.end()) return {};
    return static_cast<Reason>(found - reason_codes.begin());
}

}  // namespace postern::policy
