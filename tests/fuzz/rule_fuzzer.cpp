#include <cstdlib>
#include <string_view>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "policy/judges.hpp"
#include "policy/request_path.hpp"
#include "policy/rule_index.hpp"
#include "tests/fuzz/require.hpp"

namespace postern {
namespace {

std::optional<policy::Rule> rule_if_sound(std::string_view text, policy::Purpose purpose) {
    try {
        return policy::Rule::parse(text, purpose, {});
    } catch (const Error&) {
        return {};
    }
}

void check_spelling(const policy::Rule& rule, policy::Purpose purpose) {
    const auto again = policy::Rule::parse(rule.text, purpose, {});
    require(again.hosts == rule.hosts && again.methods == rule.methods && again.path == rule.path);
    require(policy::RuleIndex({rule}).covers(rule));
}

bool allows(const policy::Policy& policy, const policy::Destination& destination, std::string_view target) {
    return policy::make_judge(policy)->judge_request(destination, "GET", target).allowed;
}

void check_request(const policy::Rule& rule, const policy::Rule& denial, const policy::Destination& destination,
                   std::string_view target) {
    require((policy::RuleIndex({rule}).find(destination).any() != nullptr) == rule.hosts.matches(destination));
    require(!allows({.allow = {rule}, .deny = {denial}}, destination, target));
    if (!allows({.allow = {rule}}, destination, target)) return;
    require(rule.hosts.matches(destination));
    require(!rule.path || !policy::path_readings(target).empty());
}

}  // namespace
}  // namespace postern

// Three lines: a rule, a destination and a request target.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace postern;
    auto rest = as_text({data, size});
    const auto next_line = [&] {
        const auto line = rest.substr(0, rest.find('\n'));
        rest.remove_prefix(std::min(line.size() + 1, rest.size()));
        return line;
    };
    const auto text = next_line();
    const auto rule = rule_if_sound(text, policy::Purpose::allow);
    const auto denial = rule_if_sound(text, policy::Purpose::deny);
    const auto destination = policy::Destination::parse(next_line(), 443);
    if (denial) check_spelling(*denial, policy::Purpose::deny);
    if (rule) check_spelling(*rule, policy::Purpose::allow);
    if (destination) {
        require(policy::Destination::parse(destination->text()) == destination);
        require(policy::Rule::parse(policy::rule_for(*destination), policy::Purpose::allow, {})
                    .hosts.matches(*destination));
        const auto wanted = policy::Rule::for_request(*destination, "GET", policy::path_readings(rest));
        require(allows({.allow = {policy::Rule::parse(wanted.text, policy::Purpose::allow, {})}}, *destination, rest));
    }
    if (rule && destination) check_request(*rule, denial.value(), *destination, rest);
    return 0;
}
