#include "policy/layers/layer_stack.hpp"

#include <algorithm>

#include "base/error.hpp"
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
    if (!std::ranges::all_of(locks, &Lock::options)) distrust_variables();
    add_settings(std::move(layer));

    std::erase_if(commands, [&](const CommandLayer& entry) {
        if (command_test_(entry)) return false;
        reserve_secrets(entry.layer);
        if (run_ && run_->gateway.value) skipped_.push_back(entry.layer);
        const std::string prefix = entry.kind == CommandLayer::Kind::server ? "mcp: " : "";
        if (!entry.words.empty()) policy_.other_commands.push_back({prefix + shell_line(entry.words), entry.source});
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

// Whoever may not give options may not set variables either.
void LayerStack::distrust_variables() {
    context_.trusts_variables = false;
    if (followed_variable_.empty()) return;
    throw Error("a preset follows $" + followed_variable_ +
                ", which a later file's lock on options forbids: unset it, or lock options in the preset's file");
}

// A preset's token URL opens only if there is a login to renew.
void LayerStack::open_token_urls() {
    for (const auto& secret : policy_.secrets) {
        if (!secret.token_url) continue;
        const auto covers_it = [&](const Rule& rule) { return rule.covers(*secret.token_url); };
        const auto is_within_lock = [&](const Lock& lock) {
            return !lock.allow_within || std::ranges::any_of(*lock.allow_within, covers_it);
        };
        if (std::ranges::none_of(policy_.allow, covers_it) && std::ranges::all_of(policy_.locks, is_within_lock))
            policy_.allow.push_back(*secret.token_url);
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
        if (run_ && is_agents_preset(preset.value)) {
            if (run_->gateway.value) skipped_.push_back({.settings = {.presets = {preset}}});
            continue;
        }
        policy_.presets.push_back(preset);
        auto loaded = load_preset(preset.value, context_);
        if (!loaded.followed_variable.empty()) followed_variable_ = loaded.followed_variable;
        add_settings(std::move(loaded.layer));
    }
    for (const auto& secret : layer.secrets)
        if (secret.token_url) higher.allow.push_back(*secret.token_url);
    for (const auto& lock : policy_.locks) check_within_lock(lock, higher, context_.folders.home);
    secrets_.add(layer);

    // Who answers is one setting: a higher layer's choice replaces a lower one's.
    if (higher.ask.value && !higher.reviewer.value) policy_.reviewer = {};
    if (higher.reviewer.value && !higher.ask.value) policy_.ask = {};

    if (higher.agent_preset.hook != AgentHook::none) policy_.agent_preset.hook = higher.agent_preset.hook;
    merge_members(policy_.agent_preset, higher.agent_preset, &AgentPreset::programs, &AgentPreset::readable,
                  &AgentPreset::files);
    merge_members(policy_, higher, &Policy::agent, &Policy::allow, &Policy::deny, &Policy::allow_private,
                  &Policy::code_hosts, &Policy::repos, &Policy::inspect, &Policy::sign_commits, &Policy::learn,
                  &Policy::gateway, &Policy::environment, &Policy::pass_env, &Policy::sockets, &Policy::forward_ports,
                  &Policy::publish_ports, &Policy::ask, &Policy::reviewer, &Policy::revoked, &Policy::policy_files);
    merge_members(policy_.files, higher.files, &FilePolicy::mode, &FilePolicy::write, &FilePolicy::hide,
                  &FilePolicy::show, &FilePolicy::protect, &FilePolicy::tool_folders, &FilePolicy::scratch,
                  &FilePolicy::tool_files);
    merge_members(policy_.requests, higher.requests, &Requests::rules, &Requests::repos, &Requests::write);
    policy_.requests.unconfined = policy_.requests.unconfined || higher.requests.unconfined;
    merge_members(policy_.audit, higher.audit, &AuditPolicy::file, &AuditPolicy::keep);
}

void LayerStack::reserve_for_agent() {
    policy_.agent = run_->agent;
    if (run_->agent.value) policy_.reserved = run_->allow;  // those that it has too count first
    for (const auto& secret : run_->secrets)
        if (std::ranges::count(policy_.secrets, secret.from, &SecretSpec::from) == 0)
            policy_.withheld_secrets.push_back({secret.from, secret.source});
    auto& files = policy_.files;
    for (const auto& folder : run_->files.tool_folders)
        if (std::ranges::count(files.tool_folders, folder.value, &PathList::value_type::value) == 0)
            files.protect.push_back(folder);
    std::ranges::copy(run_->agent_preset.programs, std::back_inserter(files.show));
    std::ranges::copy(run_->agent_preset.programs, std::back_inserter(policy_.agent_preset.programs));
    // The run listens there, and reaches the command's servers as any other command does.
    std::erase_if(policy_.publish_ports, [&](const auto& port) {
        return std::ranges::count(run_->publish_ports, port.value, &Sourced<std::uint16_t>::value) > 0;
    });
}

// A grant covers the whole run, so it is here that others' hosts and placeholders are kept from a command.
void LayerStack::reserve_at_gateway() {
    if (!run_->agent.value) return;
    const auto own_names = secrets_.names();
    for (auto& layer : skipped_) {
        LayerStack other(context_, {});
        try {
            other.add(std::move(layer));
        } catch (const Error&) {
            continue;  // then nothing can use that entry
        }
        merge(policy_.reserved, other.policy_.allow);
        for (const auto& name : other.secrets_.names())
            if (std::ranges::count(own_names, name) == 0)
                policy_.withheld_secrets.push_back({FromVariable{name}, run_->agent.source});
    }
}

Policy LayerStack::finish(bool automatic_secrets) && {
    if (run_) secrets_.drop_unbound(run_->secrets);
    policy_.secrets = secrets_.finish(automatic_secrets, policy_.pass_env);
    open_token_urls();
    policy_.withheld_secrets = secrets_.withheld(policy_.secrets);
    if (run_) {
        reserve_for_agent();
        reserve_at_gateway();
    }
    drop_repeated_ports(policy_.forward_ports);
    drop_repeated_ports(policy_.publish_ports);
    return std::move(policy_);
}

}  // namespace postern::policy
