#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "policy/judges.hpp"
#include "policy/layers/layer_stack.hpp"
#include "policy/layers/policy_file.hpp"

namespace postern::policy {

inline Destination to(std::string_view authority) {
    return Destination::parse(authority, 443).value();
}

inline IpAddress ip(std::string_view text) {
    return IpAddress::parse(text).value();
}

inline PresetContext preset_context() {
    return {
        {"/home/user", "/home/user/config", "/home/user/state", "/home/user/cache"},
        "/home/user/project",
        [](const auto&) { return std::vector<std::string>{"https://mirror.test/npm", "https://scoped.test:8443"}; }};
}

// The files are called 1.yaml, 2.yaml and so on, lowest first.
inline Policy policy_of(std::initializer_list<std::string_view> files) {
    LayerStack stack(preset_context(),
                     [](const CommandLayer& entry) { return entry.words.empty() || entry.words.front() == "git"; });
    unsigned number = 0;
    for (const auto text : files) {
        stack.add(parse_policy(text, std::to_string(++number) + ".yaml", {"/home/user", "/home/user/project"}));
    }
    return std::move(stack).finish(false);
}

inline std::shared_ptr<const Judge> judge_of(std::string_view file) {
    return make_judge(policy_of({file}));
}

// "allowed", or the reason code.
inline std::string outcome(const Verdict& verdict) {
    return std::string(verdict.allowed ? "allowed" : reason_code(verdict.reason));
}

}  // namespace postern::policy
