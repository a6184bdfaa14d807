#include <cstdlib>
#include <string_view>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "policy/judges.hpp"
#include "policy/request_path.hpp"
#include "policy/rule_index.hpp"

namespace postern {
namespace {

void require(bool holds) {
    if (!holds) std::abort();
}

std::optional<Rule> rule_if_sound(std::string_view text, Purpose purpose) {
    try {
        return Rule::parse(text, purpose, {});
    } catch (const Error&) {
        return {};
    }
}

void check_spelling(const Rule& rule, Purpose purpose) {
    const auto again = Rule::parse(rule.text, purpose, {});
    require(again.hosts == rule.hosts && again.methods == rule.methods && again.path == rule.path);
    require(RuleIndex({rule}).covers(rule));
}

bool allows(const Policy& policy, const Destination& destination, std::string_view target) {
    return make_judge(policy)->judge_request(destination, "GET", target).allowed;
}

void check_request(const Rule& rule, const Rule& denial, const Destination& destination, std::string_view target) {
    require((RuleIndex({rule}).find(destination).any() != nullptr) == rule.hosts.matches(destination));
    require(!allows({.allow = {rule}, .deny = {denial}}, destination, target));
    if (!allows({.allow = {rule}}, destination, target)) return;
    require(rule.hosts.matches(destination));
    require(!rule.path || !path_readings(target).empty());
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
    const auto rule = rule_if_sound(text, Purpose::allow);
    const auto denial = rule_if_sound(text, Purpose::deny);
    const auto destination = Destination::parse(next_line(), 443);
    if (denial) check_spelling(*denial, Purpose::deny);
    if (rule) check_spelling(*rule, Purpose::allow);
    if (destination) {
        require(Destination::parse(destination->text()) == destination);
        require(Rule::parse(rule_for(*destination), Purpose::allow, {}).hosts.matches(*destination));
        const auto wanted = Rule::for_request(*destination, "GET", path_readings(rest));
        require(allows({.allow = {Rule::parse(wanted.text, Purpose::allow, {})}}, *destination, rest));
    }
    if (rule && destination) check_request(*rule, denial.value(), *destination, rest);
    return 0;
}
