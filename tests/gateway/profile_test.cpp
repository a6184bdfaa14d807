#include "gateway/grants/profile.hpp"

#include <doctest/doctest.h>

#include "base/error.hpp"
#include "policy/termination.hpp"

namespace postern::gateway {
namespace {

std::vector<policy::Rule> rules_of(std::initializer_list<std::string_view> texts,
                                   policy::Purpose purpose = policy::Purpose::allow) {
    std::vector<policy::Rule> rules;
    for (const auto text : texts) rules.push_back(policy::Rule::parse(text, purpose, {}));
    return rules;
}

// As a worker reads them.
std::string terminated_text(const policy::Policy& policy, std::initializer_list<std::string_view> allow) {
    const Profile sent{.terminated = policy::terminated_for(policy, rules_of(allow))};
    std::string text;
    for (const auto& pattern : Profile::parse(sent.json()).terminated)
        text += pattern.text(policy::Purpose::allow) + ' ';
    return text;
}

}  // namespace

TEST_CASE("a grant hears of the terminated hosts among its own, and of no others") {
    policy::Policy policy;
    policy.allow = rules_of({"*.corp.test", "GET docs.corp.test/**"});
    policy.secrets = {{.name = "KEY", .hosts = {policy::HostPattern::parse("api.corp.test", policy::Purpose::secret)}}};
    CHECK(terminated_text(policy, {"*.corp.test"}) == "api.corp.test docs.corp.test ");
    CHECK(terminated_text(policy, {"*.corp.test:8443"}) == "api.corp.test:8443 ");
    CHECK(terminated_text(policy, {"cdn.corp.test"}).empty());
    CHECK(terminated_text(policy, {"GET cdn.corp.test/**"}) == "cdn.corp.test ");

    policy.deny = rules_of({"POST *.com/**"}, policy::Purpose::deny);
    CHECK(terminated_text(policy, {"*"}) == "api.corp.test docs.corp.test * ");
    policy.inspect.value = true;
    CHECK(terminated_text(policy, {"cdn.corp.test"}) == "cdn.corp.test ");
}

TEST_CASE("a gateway cannot put shell code in a variable's name") {
    for (const auto* entry : {"A;id=x", "$(id)=x", "=x", "NAME"}) {
        CHECK_THROWS_AS(Profile::parse(Profile{.variables = {entry}}.json()), Error);
    }
}

}  // namespace postern::gateway
