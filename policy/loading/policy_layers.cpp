#include "policy/loading/policy_layers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/process/outside_program.hpp"
#include "base/text.hpp"
#include "policy/layers/code_host_entries.hpp"
#include "policy/layers/layer_stack.hpp"
#include "policy/layers/policy_file.hpp"
#include "policy/layers/project.hpp"
#include "policy/loading/base_layers.hpp"
#include "policy/loading/option_table.hpp"
#include "policy/loading/remotes.hpp"
#include "policy/repos/code_host.hpp"

namespace postern::policy {
namespace {

const PolicyOption& option_named(std::string_view name) {
    const auto table = policy_option_table();
    const auto found = std::ranges::find(table, name, &PolicyOption::name);
    if (found == table.end()) throw Error("there is no option " + printable(name));
    return *found;
}

Layer layer_of_options(const PolicyOptions& options, const PathBase& base) {
    Layer layer;
    for (const auto& [name, value] : options.given) {
        const auto& option = option_named(name);
        try {
            if (!option.value_name.empty() && trimmed(value).empty()) throw Error("its value is empty");
            if (option.apply)
                option.apply({std::string(trimmed(value)), Source::option(name), base, layer, layer.settings});
        } catch (const Error& error) {
            throw Error(fmt::format("{}: {}", name, error.what()));
        }
    }
    return layer;
}

// The names of those that loosen `policy`, each with a space after it.
std::string loosening_options(const PolicyOptions& options, const Policy& policy, std::string_view except = {}) {
    std::string names;
    for (const auto& [name, value] : options.given) {
        const auto when_locked = option_named(name).when_locked;
        const bool is_stricter = when_locked == WhenLocked::accepted_if_stricter &&
                                 parse_file_mode(trimmed(value)) <= policy.files.mode.value;
        if (when_locked == WhenLocked::accepted || is_stricter || name == except) continue;
        if (names.find(name + ' ') == std::string::npos) names += name + ' ';
    }
    return names;
}

// `policy` is what the files below the options add up to.
void refuse_locked_options(const PolicyOptions& options, const Policy& policy, std::string_view except = {}) {
    const auto lock = std::ranges::find(policy.locks, false, &Lock::options);
    const auto refused = lock == policy.locks.end() ? "" : loosening_options(options, policy, except);
    if (refused.empty()) return;
    throw Error(
        fmt::format("{}cannot be used: the lock at {} has options: false, so options may only tighten the policy, "
                    "or ask with --request, --request-repo, --request-write or --unconfined",
                    refused, printable(lock->source.text)));
}

void refuse_widening_gateway(const PolicyOptions& options) {
    for (const char* widening : {"--learn", "--learn-into", "--request", "--request-repo"})
        if (options.has(widening))
            throw Error(fmt::format("{} cannot open a host through --gateway: only a new grant can", widening));
}

Layer layer_of_inner_options(const InnerOptions& inner, const Policy& so_far, const std::filesystem::path& home) {
    const PolicyOptions options{OptionsOf::run, inner.given};
    const auto refused = loosening_options(options, so_far) + (options.has("--unconfined") ? "--unconfined " : "");
    if (!refused.empty())
        throw Error(refused +
                    "cannot be used inside a fence: there, options may only tighten the policy, or ask with "
                    "--request, --request-repo or --request-write");
    if (so_far.gateway.value) refuse_widening_gateway(options);
    // It would list a folder that the caller may not read.
    const auto lists_folder = [](const auto& given) { return given.name == "--hide" && has_wildcard(given.value); };
    if (std::ranges::any_of(inner.given, lists_folder)) throw Error("--hide takes no wildcard inside a fence");
    return layer_of_options(options, {home, inner.folder});
}

std::vector<std::string> policy_arguments(const PolicyOptions& options) {
    std::vector<std::string> files;
    for (const auto& [name, value] : options.given) {
        if (name == "--policy") files.push_back(value);
    }
    return files;
}

Layer project_layer(const PolicyOptions& options, const UserFolders& folders, const PathBase& base,
                    std::span<const Layer> lower) {
    if (options.subcommand == OptionsOf::serve) return {};
    if (!options.has("--no-project-policy")) refuse_misnamed_project_policy(base.folder, policy_arguments(options));
    const auto file = find_project_policy(base.folder);
    if (!file) return {};
    const auto is_this_file = [&](const std::string& given) { return is_same_file(given, *file); };
    if (options.has("--no-project-policy") || std::ranges::any_of(policy_arguments(options), is_this_file)) {
        return {.settings = {.policy_files = {*file}}};
    }
    const auto name = file->lexically_relative(base.folder).native();
    const auto text = read_project_policy(*file);
    if (const auto trusted = trusted_content(folders, *file); trusted != text) {
        throw Error(
            fmt::format("{0} {1}: read it, then accept it with 'postern trust'\nin CI, pass it with --policy {0}; "
                        "to run without it, add --no-project-policy",
                        printable(name), trusted ? "has changed since you trusted it" : "is not trusted yet"));
    }
    refuse_planted_folder(lower, folders.state, ".local/state/postern", base.folder);
    return layer_of_file(*file, text, name, {base.home, file->parent_path()});
}

Layer given_layer(const std::string& name, const PathBase& base) {
    const auto file = base.folder / name;
    const auto text = read_file(name, limits::policy_bytes);
    // A project's policy means the same however it is passed.
    const auto folder = file.filename() == ".postern.yaml" ? file.lexically_normal().parent_path() : base.folder;
    auto layer = layer_of_file(file, text, name, {base.home, folder});
    // A pipe, as from <(...), is gone once it is read.
    if (std::error_code ignored; !std::filesystem::is_regular_file(file, ignored)) layer.settings.policy_files.clear();
    return layer;
}

// The file of --learn-into need not be trusted, so only what is no looser than learning counts: its deny rules, and
// the names that it lists, with their method and path rules. `stack` is empty.
Layer rules_to_learn_beside(const PolicyOptions& options, const Policy& so_far, const PathBase& base,
                            LayerStack stack) {
    const auto name = options.find("--learn-into").value_or("");
    const auto is_this_file = [&](const auto& file) { return is_same_file(file, name); };
    const bool is_in_force =
        !options.has("--no-project-policy") && std::ranges::any_of(so_far.policy_files, is_this_file);
    if (std::error_code ignored; is_in_force || !std::filesystem::is_regular_file(name, ignored)) return {};
    stack.add(given_layer(name, base));
    Layer layer{.settings = {.allow = stack.so_far().allow, .deny = stack.so_far().deny}};
    std::erase_if(layer.settings.allow, [](const Rule& rule) { return rule.hosts.kind == HostPattern::Kind::network; });
    return layer;
}

bool is_code_host(const Policy& policy, const std::string& name) {
    return std::ranges::any_of(policy.code_hosts,
                               [&](const auto& host) { return std::ranges::count(host->names, name) > 0; });
}

// Repositories are limited without a preset too, or `--allow github.com --repo acme/shop` would limit nothing.
void add_unnamed_code_hosts(Policy& policy) {
    auto rules = policy.repos;
    std::ranges::copy(policy.requests.repos, std::back_inserter(rules));
    const auto lacks_host = [&](const RepoRule& rule) {
        return rule.host.empty() ? policy.code_hosts.empty() : !is_code_host(policy, rule.host);
    };
    const auto bounds_repos = [](const Lock& lock) { return lock.repos_within.has_value(); };
    if (std::ranges::none_of(rules, lacks_host) && std::ranges::none_of(policy.locks, bounds_repos)) return;
    std::ranges::move(built_in_code_hosts(), std::back_inserter(policy.code_hosts));
    // A file may name it for a preset that only some commands have.
    for (const auto& rule : rules) {
        if (rule.source.kind != Source::Kind::option || !lacks_host(rule)) continue;
        throw Error(fmt::format("{0} {1}: add --preset github@{2} or gitlab@{2}, to say what kind of host that is",
                                rule.source, rule.text, rule.host));
    }
}

CommandTest is_for(const Subject& subject, bool is_agent) {
    return [&subject, is_agent](const CommandLayer& entry) {
        if (entry.kind == CommandLayer::Kind::agent) return is_agent;
        if (entry.kind == CommandLayer::Kind::server)
            return std::ranges::count(subject.servers, entry.words.front()) > 0;
        return std::ranges::count(subject.entries, entry.words) > 0;
    };
}

bool names_agent(const Layer& layer, const CommandTest& is_added) {
    const auto is_agents = [](const auto& preset) { return leads_to_agents_preset(preset.value); };
    const auto adds_agent = [&](const CommandLayer& entry) {
        return is_added(entry) && names_agent(entry.layer, is_added);
    };
    return layer.settings.agent.value || std::ranges::any_of(layer.settings.presets, is_agents) ||
           std::ranges::any_of(layer.commands, adds_agent);
}

}  // namespace

bool may_be_planted(const std::filesystem::path& path, const WritablePlaces& places) {
    // Inside a fence, /proc and /dev lead elsewhere than here.
    std::filesystem::path so_far;
    const auto leads_elsewhere = [&](const std::filesystem::path& name) {
        so_far = (so_far / name).lexically_normal();
        return so_far == "/proc" || so_far == "/dev";
    };
    return !path.is_absolute() || std::ranges::any_of(path, leads_elsewhere) || places.reach(path);
}

PolicyLayers::PolicyLayers(const PolicyOptions& options) : options_(&options) {
    const auto& folders = surroundings_.folders();
    const PathBase base{folders.home, surroundings_.workspace()};
    auto from_options = layer_of_options(options, base);
    if (options.has("--gateway")) refuse_widening_gateway(options);

    layers_ = base_layers(folders, base, policy_arguments(options));
    layers_.push_back(project_layer(options, folders, base, layers_));
    base_count_ = layers_.size();
    for (const auto& name : policy_arguments(options)) layers_.push_back(given_layer(name, base));
    layers_.push_back(std::move(from_options));
    for (const auto& layer : layers_) {
        surroundings_.note_writable(layer);
        for (const auto& entry : layer.commands)
            if (entry.kind == CommandLayer::Kind::command) keys_.push_back(entry.words);
    }
}

void PolicyLayers::read_remotes() {
    remotes_ = workspace_remotes(surroundings_.workspace(), surroundings_.folders().home);
}

std::vector<std::string> PolicyLayers::secret_names(const EntryKey& key) const {
    std::vector<std::string> names;
    for (const auto& layer : layers_)
        for (const auto& entry : layer.commands)
            if (entry.words == key)
                std::ranges::transform(entry.layer.secrets, std::back_inserter(names), &SecretDraft::name);
    return names;
}

std::vector<EntryKey> PolicyLayers::entries_for(std::span<const std::string> command, std::string_view search_path,
                                                const std::filesystem::path& folder) const {
    const ProgramCheck is_genuine = [&](const std::string& word) {
        const auto file = find_program(word, search_path, folder);
        return file && !may_be_planted(*file, writable_places());
    };
    const auto words = as_shell_words(command);
    auto entries = keys_;
    std::erase_if(entries, [&](const EntryKey& key) { return !command_starts_with(words, key, is_genuine); });
    return entries;
}

bool PolicyLayers::has_agent(const Subject& subject) const {
    return std::ranges::any_of(layers_, [&](const Layer& layer) { return names_agent(layer, is_for(subject, true)); });
}

Policy PolicyLayers::policy_for(const Subject& subject) const {
    return add_up(subject, nullptr);
}

Policy PolicyLayers::inner_policy_for(const Subject& subject, const Policy& run) const {
    auto policy = add_up(subject, &run);
    // So that each fix is one that the command can follow.
    if (run.agent.value) policy.locks.push_back({.options = false, .source = run.agent.source});
    return policy;
}

Policy PolicyLayers::add_up(const Subject& subject, const Policy* run) const {
    const auto& options = *options_;
    const PathBase base{surroundings_.folders().home, surroundings_.workspace()};
    const auto new_stack = [&] {
        LayerStack stack(surroundings_.preset_context(), is_for(subject, !run));
        if (run) stack.keep_from_agent(*run);
        return stack;
    };
    auto stack = new_stack();
    const auto files = std::span(layers_).first(layers_.size() - 1);
    for (const auto& layer : files.first(base_count_)) stack.add(layer);
    if (!run) refuse_locked_options(options, stack.so_far());
    for (const auto& layer : files.subspan(base_count_)) stack.add(layer);
    if (!run) refuse_locked_options(options, stack.so_far(), "--policy");
    if (options.has("--learn-into")) stack.add(rules_to_learn_beside(options, stack.so_far(), base, new_stack()));

    auto last = layers_.back();
    for (const auto& inner : subject.options) {
        grant_requests(last.settings);
        stack.add(std::exchange(last, {}));
        last = layer_of_inner_options(inner, stack.so_far(), base.home);
    }
    stack.add(std::move(last));

    // With a gateway, the secrets are the gateway's; and a gateway serves only those that it is told to.
    auto policy = std::move(stack).finish(options.subcommand != OptionsOf::serve && !options.has("--gateway"));
    add_unnamed_code_hosts(policy);
    if (options.subcommand == OptionsOf::serve || policy.code_hosts.empty()) return policy;
    auto remotes = remotes_ ? *remotes_ : workspace_remotes(base.folder, base.home);
    // Whoever writes the command line sets its variables too.
    if (std::ranges::all_of(policy.locks, &Lock::options))
        std::ranges::move(step_remotes(), std::back_inserter(remotes));
    for (const auto& remote : remotes) {
        if (is_code_host(policy, remote.host)) policy.repos.push_back(remote);
    }
    return policy;
}

}  // namespace postern::policy
