#include "policy/loading/options.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "policy/layers/code_host_entries.hpp"
#include "policy/layers/layer_stack.hpp"
#include "policy/layers/policy_file.hpp"
#include "policy/layers/project.hpp"
#include "policy/layers/simple_command.hpp"
#include "policy/loading/base_layers.hpp"
#include "policy/loading/option_table.hpp"
#include "policy/loading/remotes.hpp"
#include "policy/loading/surroundings.hpp"
#include "policy/repos/code_host.hpp"

namespace postern::policy {
namespace {

const PolicyOption& option_named(std::string_view name) {
    return *std::ranges::find(policy_option_table(), name, &PolicyOption::name);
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

// `policy` is what the files below the options add up to.
void refuse_locked_options(const PolicyOptions& options, const Policy& policy, std::string_view except = {}) {
    const auto lock = std::ranges::find(policy.locks, false, &Lock::options);
    if (lock == policy.locks.end()) return;
    std::string refused;
    for (const auto& [name, value] : options.given) {
        const auto when_locked = option_named(name).when_locked;
        const bool is_stricter = when_locked == WhenLocked::accepted_if_stricter &&
                                 parse_file_mode(trimmed(value)) <= policy.files.mode.value;
        if (when_locked == WhenLocked::accepted || is_stricter || name == except) continue;
        if (refused.find(name + ' ') == std::string::npos) refused += name + ' ';
    }
    if (refused.empty()) return;
    throw Error(
        fmt::format("{}cannot be used: the lock at {} has options: false, so options may only tighten the policy, "
                    "or ask with --request, --request-repo, --request-write or --unconfined",
                    refused, printable(lock->source.text)));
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

// Repositories are limited without a preset too, or `--allow github.com --repo acme/shop` would limit nothing.
void add_unnamed_code_hosts(Policy& policy) {
    const bool is_locked =
        std::ranges::any_of(policy.locks, [](const Lock& lock) { return lock.repos_within.has_value(); });
    const bool names_repos = !policy.repos.empty() || !policy.requests.repos.empty();
    if (!is_locked && (!names_repos || !policy.code_hosts.empty())) return;
    std::ranges::move(built_in_code_hosts(), std::back_inserter(policy.code_hosts));
}

void add_remotes(Policy& policy, const PathBase& base) {
    if (policy.code_hosts.empty()) return;
    for (auto& remote : workspace_remotes(base.folder, base.home)) {
        const auto has_it = [&](const auto& host) { return std::ranges::count(host->names, remote.host) > 0; };
        if (std::ranges::any_of(policy.code_hosts, has_it)) policy.repos.push_back(std::move(remote));
    }
}

}  // namespace

std::optional<std::string> PolicyOptions::find(std::string_view name) const {
    const auto found = std::ranges::find(given.rbegin(), given.rend(), name, &Given::name);
    return found == given.rend() ? std::nullopt : std::optional(found->value);
}

Policy load_policy(const PolicyOptions& options, std::span<const std::string> command) {
    PolicySurroundings surroundings;
    const PathBase base{surroundings.folders().home, surroundings.workspace()};
    auto from_options = layer_of_options(options, base);
    for (const char* widening : {"--learn", "--learn-into", "--request", "--request-repo"}) {
        if (!options.has(widening) || !options.has("--gateway")) continue;
        throw Error(fmt::format("{} cannot open a host through --gateway: only a new grant can", widening));
    }

    auto layers = base_layers(surroundings.folders(), base, policy_arguments(options));
    layers.push_back(project_layer(options, surroundings.folders(), base, layers));
    const auto base_count = layers.size();
    for (const auto& name : policy_arguments(options)) layers.push_back(given_layer(name, base));
    for (const auto& layer : layers) surroundings.note_writable(layer);
    surroundings.note_writable(from_options);

    const ProgramCheck is_genuine = [&](const std::string& word) { return surroundings.is_genuine_program(word); };
    const CommandTest is_command = [&](auto words) { return command_starts_with(command, words, is_genuine); };
    LayerStack stack(surroundings.preset_context(), is_command);
    for (auto& layer : std::span(layers).first(base_count)) stack.add(std::move(layer));
    refuse_locked_options(options, stack.so_far());
    for (auto& layer : std::span(layers).subspan(base_count)) stack.add(std::move(layer));
    refuse_locked_options(options, stack.so_far(), "--policy");
    if (options.has("--learn-into")) {
        stack.add(rules_to_learn_beside(options, stack.so_far(), base, {surroundings.preset_context(), is_command}));
    }
    stack.add(std::move(from_options));

    // With a gateway, the secrets are the gateway's; and a gateway serves only those that it is told to.
    auto policy = std::move(stack).finish(options.subcommand != OptionsOf::serve && !options.has("--gateway"));
    add_unnamed_code_hosts(policy);
    if (options.subcommand != OptionsOf::serve) add_remotes(policy, base);
    return policy;
}

std::vector<Rule> preset_rules(std::span<const std::string> names) {
    Layer layer;
    for (const auto& name : names)
        layer.settings.presets.push_back({parse_preset_name(name), Source::option("--preset")});
    const PolicySurroundings surroundings;
    LayerStack stack(surroundings.preset_context(), {});
    stack.add(std::move(layer));
    return stack.so_far().allow;
}

}  // namespace postern::policy
