#include <array>
#include <string_view>

#include "base/bytes.hpp"
#include "policy/describe.hpp"
#include "policy/rule_index.hpp"
#include "policy/saving.hpp"
#include "tests/fuzz/require.hpp"
#include "tests/policy/fixtures.hpp"

namespace postern {
namespace {

// All of the policy but its allow rules, without the line numbers.
std::string all_but_allow(const policy::Policy& policy) {
    std::string text;
    for (const auto& setting : policy::describe(policy)) {
        if (setting.key == "allow") continue;
        for (const auto& line : setting.values) text.append(setting.key).append(line.value);
    }
    return text;
}

// Saving an approval allows the host and changes nothing else, or else refuses.
void check_saving(std::string_view text, const policy::Policy& policy) {
    const std::array hosts{policy::to("saved.test:22")};
    std::string saved;
    try {
        saved = policy::with_additions(text, "1.yaml", {.destinations = {hosts.begin(), hosts.end()}});
    } catch (const Error&) {
        return;
    }
    const auto after = policy::policy_of({saved});
    require(policy::RuleIndex(after.allow).find(hosts.front()).whole != nullptr);
    require(all_but_allow(after) == all_but_allow(policy));
}

// No file can open a host outside a lower layer's lock.
void check_lock(std::string_view text) {
    try {
        for (const auto& rule : policy::policy_of({"lock: {allow_within: ['*.a.test']}", text}).allow) {
            require(rule.hosts.name.ends_with("a.test") && policy::Ports{}.contains(rule.hosts.ports));
        }
    } catch (const Error&) {
        return;
    }
}

}  // namespace
}  // namespace postern

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace postern;
    const auto text = as_text({data, size});
    policy::Policy policy;
    try {
        policy = policy::policy_of({text});
    } catch (const Error& error) {
        // Any other exception is a fault, and so is an error that does not say where it is.
        require(std::string_view(error.what()).starts_with("1.yaml:"));
        return 0;
    }
    policy::make_judge(policy)->judge_request(policy::to("x.a.test"), "GET", "/docs/a");
    check_saving(text, policy);
    check_lock(text);
    return 0;
}
