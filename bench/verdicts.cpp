// What the number of rules costs: the time to load a policy file, and the time for a verdict. Prints JSON.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <stdexcept>

#include "policy/judges.hpp"
#include "policy/layers/layer_stack.hpp"
#include "policy/layers/policy_file.hpp"

namespace postern {
namespace {

constexpr int rounds = 15;
constexpr int verdicts_a_round = 100'000;

double cpu_seconds() {
    return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

// Five kinds in turn: a name, a wildcard, a range, a path rule on one shared host, and a deny rule.
std::string policy_text(int rules) {
    std::string allow = "allow:\n";
    std::string deny = "deny:\n";
    for (int group = 0; group < rules / 5; ++group) {
        allow += fmt::format("  - api.s{0}.test\n  - '*.w{0}.test'\n  - GET paths.test/p{0}/**\n", group);
        allow += fmt::format("  - {}.{}.{}.0/24\n", 11 + (group >> 16), (group >> 8) & 255, group & 255);
        deny += fmt::format("  - ads.w{}.test\n", group);
    }
    return allow + deny;
}

struct Contender {
    int rules = 0;
    double load_seconds = 0;
    std::shared_ptr<const policy::Judge> judge;
    std::vector<double> verdict_seconds;
};

Contender load(int rules) {
    const auto text = policy_text(rules);
    const auto start = cpu_seconds();
    policy::LayerStack stack({}, {});
    stack.add(policy::parse_policy(text, "policy.yaml", {}));
    auto judge = policy::make_judge(std::move(stack).finish(false));
    return {rules, cpu_seconds() - start, std::move(judge)};
}

// One request for each kind of rule and one for none, the same whatever the number of rules.
double time_verdict(const policy::Judge& judge) {
    const auto at = [](const char* host) { return policy::Destination::parse(host, 443).value(); };
    const std::array requests{std::pair{at("api.s1.test"), true},  std::pair{at("a.b.w1.test"), true},
                              std::pair{at("11.0.1.7"), true},     std::pair{at("paths.test"), true},
                              std::pair{at("ads.w1.test"), false}, std::pair{at("www.other.test"), false}};
    const auto start = cpu_seconds();
    for (int count = 0; count < verdicts_a_round; ++count) {
        const auto& [destination, allowed] = requests.at(count % requests.size());
        if (judge.judge_request(destination, "GET", "/p1/a").allowed != allowed)
            throw std::logic_error("wrong verdict");
    }
    return (cpu_seconds() - start) / verdicts_a_round;
}

void measure() {
    std::array contenders{load(10), load(10'000), load(100'000)};
    for (int round = 0; round < rounds; ++round) {
        for (auto& contender : contenders) contender.verdict_seconds.push_back(time_verdict(*contender.judge));
    }
    for (auto& contender : contenders) {
        std::ranges::sort(contender.verdict_seconds);
        fmt::print("{{\"rules\": {}, \"load_ms\": {:.2f}, \"verdict_ns\": {:.0f}}}\n", contender.rules,
                   contender.load_seconds * 1e3, contender.verdict_seconds.at(rounds / 2) * 1e9);
    }
}

}  // namespace
}  // namespace postern

int main() try { postern::measure(); } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
}
