#include "policy/layers/layer_stack.hpp"

#include <algorithm>

#include "base/shell_words.hpp"
#include "policy/layers/locks.hpp"

namespace postern::policy {
namespace {

template <typename Entry>
void merge(std::vector<Entry>& lower, std::vector<Entry>& higher) {
    if (lower.empty()) {
        lower = std::move(higher);
    } else {
        lower.insert(lower.end(), std::make_move_iterator(higher.begin()), std::make_move_iterator(higher.end()));
    }
}

template <typename Value>
void merge(Sourced<Value>& lower, Sourced<Value>& higher) {
    if (higher.source) lower = std::move(higher);
}

template <typename Whole, typename... Members>
void merge_members(Whole& lower, Whole& higher, Members... members) {
    (merge(lower.*members, higher.*members), ...);
}

// Two layers may name one port, which can be opened only once.
void drop_repeated_ports(SourcedList<std::uint16_t>& ports) {
    std::ranges::sort(ports, {}, &Sourced<std::uint16_t>::value);
    ports.erase(std::ranges::unique(ports, {}, &Sourced<std::uint16_t>::value).begin(), ports.end());
}

}  // namespace

LayerStack::LayerStack(PresetContext context, CommandTest command_test)
    : context_(std::move(context)), command_test_(std::move(command_test)) {}

void LayerStack::add(Layer layer) {
    auto commands = std::move(layer.commands);
    auto locks = std::move(layer.settings.locks);
    add_settings(std::move(layer));

    std::erase_if(commands, [&](const CommandLayer& entry) {
        if (command_test_(entry.words)) return false;
        reserve_secrets(entry.layer);
        policy_.other_commands.push_back({shell_line(entry.words), entry.source});
        return true;
    });
    std::ranges::sort(commands, {}, [](const CommandLayer& entry) { return entry.words.size(); });
    for (auto& entry : commands) add_settings(std::move(entry.layer));

    secrets_.close_file();
    for (auto& lock : locks) {
        if (policy_.files.mode.value > lock.loosest_mode) policy_.files.mode = {lock.loosest_mode, lock.source};
        policy_.locks.push_back(std::move(lock));
    }
}

void LayerStack::reserve_secrets(const Layer& layer) {
    std::vector<SecretDraft> tokens;
    // Loading a preset takes time, and only a secret without hosts needs one.
    if (std::ranges::any_of(layer.secrets, [](const SecretDraft& draft) { return draft.hosts.empty(); })) {
        for (const auto& preset : layer.settings.presets) {
            auto loaded = load_preset(preset.value, context_);
            merge(tokens, loaded.layer.tokens);
        }
    }
    for (const auto& draft : layer.secrets) secrets_.reserve(draft, tokens);
}

void LayerStack::add_settings(Layer layer) {
    auto& higher = layer.settings;
    for (const auto& preset : higher.presets) {
        if (std::ranges::count(policy_.presets, preset.value, &Sourced<std::string>::value) > 0) continue;
        policy_.presets.push_back(preset);
        add_settings(load_preset(preset.value, context_).layer);
    }
    for (const auto& lock : policy_.locks) check_within_lock(lock, higher, context_.folders.home);
    secrets_.add(layer);

    // Who answers is one setting: a higher layer's choice replaces a lower one's.
    if (higher.ask.value && !higher.reviewer.value) policy_.reviewer = {};
    if (higher.reviewer.value && !higher.ask.value) policy_.ask = {};

    merge_members(policy_, higher, &Policy::allow, &Policy::deny, &Policy::allow_private, &Policy::code_hosts,
                  &Policy::repos, &Policy::inspect, &Policy::learn, &Policy::gateway, &Policy::environment,
                  &Policy::pass_env, &Policy::sockets, &Policy::forward_ports, &Policy::publish_ports, &Policy::ask,
                  &Policy::reviewer, &Policy::revoked, &Policy::policy_files);
    merge_members(policy_.files, higher.files, &FilePolicy::mode, &FilePolicy::write, &FilePolicy::hide,
                  &FilePolicy::show, &FilePolicy::protect, &FilePolicy::tool_folders, &FilePolicy::scratch,
                  &FilePolicy::tool_files);
    merge_members(policy_.requests, higher.requests, &Requests::rules, &Requests::repos, &Requests::write);
    policy_.requests.unconfined = policy_.requests.unconfined || higher.requests.unconfined;
    merge_members(policy_.audit, higher.audit, &AuditPolicy::file, &AuditPolicy::keep);
}

Policy LayerStack::finish(bool automatic_secrets) && {
    policy_.secrets = secrets_.finish(automatic_secrets, policy_.pass_env);
    policy_.withheld_secrets = secrets_.withheld(policy_.secrets);
    drop_repeated_ports(policy_.forward_ports);
    drop_repeated_ports(policy_.publish_ports);
    return std::move(policy_);
}

}  // namespace postern::policy
