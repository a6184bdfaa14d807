#include "policy/policy.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace postern::policy {
namespace {

constexpr std::array<std::string_view, 3> mode_names{"read-only", "workspace-write", "full-access"};

}  // namespace

std::string_view file_mode_name(FileMode mode) {
    return mode_names.at(static_cast<std::size_t>(mode));
}

FileMode parse_file_mode(std::string_view name) {
    const auto* const found = std::ranges::find(mode_names, lowered(name));
    if (found == mode_names.end()) {
        throw Error(fmt::format("'{}' is not a mode: use read-only, workspace-write or full-access", printable(name)));
    }
    return static_cast<FileMode>(found - mode_names.begin());
}

void grant_requests(Policy& policy) {
    std::ranges::copy(policy.requests.rules, std::back_inserter(policy.allow));
    std::ranges::copy(policy.requests.write, std::back_inserter(policy.files.write));
    std::ranges::copy(policy.requests.repos, std::back_inserter(policy.repos));
    policy.requests.rules.clear();
    policy.requests.repos.clear();
    policy.requests.write.clear();
}

}  // namespace postern::policy
