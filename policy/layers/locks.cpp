#include "policy/layers/locks.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/layers/layer.hpp"
#include "policy/rule_index.hpp"

namespace postern::policy {
namespace {

[[noreturn]] void refuse_beyond(const Lock& lock, std::string_view key, const Source& source, std::string_view what) {
    throw Error(printable(fmt::format("{}: {} goes beyond the lock at {} ({})", source, what, lock.source, key)));
}

// A forwarded port and a gateway are ways out too.
std::vector<Rule> other_ways_out(const Policy& policy) {
    std::vector<Rule> rules;
    for (const auto& port : policy.forward_ports) {
        rules.push_back(Rule::of({*Host::parse("127.0.0.1"), port.value}, port.source));
    }
    if (const auto& url = policy.gateway.value) {
        rules.push_back(Rule::parse(*url, Purpose::allow, policy.gateway.source));
    }
    return rules;
}

void check_hosts(const Lock& lock, const Policy& higher) {
    const auto others = other_ways_out(higher);
    if (higher.allow.empty() && higher.requests.rules.empty() && others.empty()) return;
    const RuleIndex within(*lock.allow_within);
    for (const auto* rules : {&higher.allow, &higher.requests.rules, &others}) {
        for (const auto& rule : *rules) {
            if (!within.covers(rule)) refuse_beyond(lock, "allow_within", rule.source, rule.text);
        }
    }
}

void check_files(const Lock& lock, const Policy& higher, const std::filesystem::path& home) {
    const auto& mode = higher.files.mode;
    if (mode.source && mode.value > lock.loosest_mode) {
        refuse_beyond(lock, "modes", mode.source, file_mode_name(mode.value));
    }
    // Otherwise a writable path would be a looser mode by another name.
    for (const auto* paths : {&higher.files.write, &higher.requests.write}) {
        for (const auto& [path, source] : *paths) {
            if (lock.loosest_mode == FileMode::read_only ||
                is_within(with_links_resolved(home), with_links_resolved(path))) {
                refuse_beyond(lock, "modes", source, "writing to " + path.native());
            }
        }
    }
}

}  // namespace

void check_within_lock(const Lock& lock, const Policy& higher, const std::filesystem::path& home) {
    if (lock.allow_within) check_hosts(lock, higher);
    if (lock.loosest_mode != FileMode::full_access) check_files(lock, higher, home);
    if (!lock.learn && higher.learn.value) refuse_beyond(lock, "learn", higher.learn.source, "learning");
    if (!lock.unconfined && higher.requests.unconfined) {
        refuse_beyond(lock, "unconfined", Source::option("--unconfined"), "running without the fence");
    }
}

}  // namespace postern::policy
