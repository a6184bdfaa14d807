#include "policy/layers/policy_file.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"
#include "policy/layers/code_host_entries.hpp"
#include "policy/layers/presets.hpp"
#include "policy/shell/shell_line.hpp"

namespace postern::policy {
namespace {

constexpr unsigned format_version = 1;

NodeReader into_rules(std::vector<Rule>& rules, Purpose purpose) {
    return [&rules, purpose](const YamlNode& list) {
        rules.reserve(rules.size() + list.items.size());
        read_items(
            list, [&](const YamlNode& item) { rules.push_back(Rule::parse(read_text(item), purpose, item.source())); });
    };
}

template <typename Value, typename Parse>
NodeReader into_list(SourcedList<Value>& values, Parse parse) {
    return [&values, parse](const YamlNode& list) {
        read_items(list, [&](const YamlNode& item) { values.push_back({parse(read_text(item)), item.source()}); });
    };
}

NodeReader into_paths(PathList& paths, const PathBase& base) {
    return into_list(paths, [&base](const std::string& text) { return base.resolve(text); });
}

NodeReader into_matching_paths(PathList& paths, const PathBase& base) {
    return [&paths, &base](const YamlNode& list) {
        read_items(list, [&](const YamlNode& item) {
            for (auto& path : base.expand(read_text(item))) paths.push_back({std::move(path), item.source()});
        });
    };
}

template <typename Value, typename Parse>
NodeReader into_value(Sourced<Value>& setting, Parse parse) {
    return [&setting, parse](const YamlNode& node) { setting = {parse(read_text(node)), node.source()}; };
}

NodeReader into_flag(Sourced<bool>& setting) {
    return [&setting](const YamlNode& node) { setting = {read_boolean(node), node.source()}; };
}

void read_files(const YamlNode& map, FilePolicy& files, const PathBase& base) {
    read_keys(map, {{"mode", into_value(files.mode, parse_file_mode)},
                    {"write", into_paths(files.write, base)},
                    {"hide", into_matching_paths(files.hide, base)},
                    {"show", into_paths(files.show, base)},
                    {"protect", into_matching_paths(files.protect, base)}});
}

FileMode read_loosest_mode(const YamlNode& list) {
    std::vector<FileMode> modes;
    read_items(list, [&](const YamlNode& item) { modes.push_back(parse_file_mode(read_text(item))); });
    if (modes.empty()) list.fail("name at least one mode");
    return std::ranges::max(modes);
}

Lock read_lock(const YamlNode& map) {
    Lock lock{.source = map.source()};
    std::optional<bool> unconfined;
    read_keys(map, {{"allow_within",
                     [&](const auto& list) { into_rules(lock.allow_within.emplace(), Purpose::allow)(list); }},
                    {"repos_within", [&](const auto& list) { into_repos(lock.repos_within.emplace())(list); }},
                    {"modes", [&](const auto& list) { lock.loosest_mode = read_loosest_mode(list); }},
                    {"unconfined", [&](const auto& node) { unconfined = read_boolean(node); }},
                    {"learn", [&](const auto& node) { lock.learn = read_boolean(node); }},
                    {"options", [&](const auto& node) { lock.options = read_boolean(node); }}});
    // A command without a fence would exceed any of these bounds.
    lock.unconfined =
        unconfined.value_or(!lock.allow_within && !lock.repos_within && lock.loosest_mode == FileMode::full_access);
    return lock;
}

void read_audit(const YamlNode& map, AuditPolicy& audit, const PathBase& base) {
    const auto parse_file = [&](const std::string& text) { return text == "-" ? "-" : base.resolve(text); };
    const auto read_days = [&](const YamlNode& node) {
        audit.keep = {std::chrono::days(read_number(node, 36500)), node.source()};
    };
    read_keys(map, {{"file", into_value(audit.file, parse_file)}, {"keep_days", read_days}});
}

std::vector<KeyReader> command_keys(Layer& layer, const PathBase& base) {
    auto& settings = layer.settings;
    auto keys = shared_keys(layer, base);
    keys.insert(keys.end(), {{"allow_private", into_list(settings.allow_private, Network::parse)},
                             {"secrets", [&](const auto& map) { read_secrets(map, base, false, layer.secrets); }},
                             {"repos", into_repos(settings.repos)},
                             {"inspect", into_flag(settings.inspect)},
                             {"sign_commits", into_flag(settings.sign_commits)},
                             {"pass_env", into_list(settings.pass_env, parse_variable_name)},
                             {"allow_sockets", into_paths(settings.sockets, base)},
                             {"forward_ports", into_list(settings.forward_ports, parse_port_number)},
                             {"publish_ports", into_list(settings.publish_ports, parse_port_number)}});
    return keys;
}

void read_commands(const YamlNode& map, std::vector<CommandLayer>& commands, const PathBase& base) {
    read_entries(map, [&](const YamlNode& key, const YamlNode& value) {
        const auto command = literal_words(read_text(key));
        if (!command) {
            throw Error(
                fmt::format("'{}' must be the first words of one command, with no wildcard, variable or operator",
                            printable(key.text)));
        }
        auto& entry = commands.emplace_back(CommandLayer{*command, key.source()});
        read_keys(value, command_keys(entry.layer, base));
    });
}

void read_servers(const YamlNode& map, std::vector<CommandLayer>& entries, const PathBase& base) {
    read_entries(map, [&](const YamlNode& key, const YamlNode& value) {
        auto& entry =
            entries.emplace_back(CommandLayer{{read_text(key)}, key.source(), {}, CommandLayer::Kind::server});
        read_keys(value, command_keys(entry.layer, base));
    });
}

void read_agent(const YamlNode& map, std::vector<CommandLayer>& entries, const PathBase& base) {
    auto& entry = entries.emplace_back(CommandLayer{{}, map.source(), {}, CommandLayer::Kind::agent});
    entry.layer.settings.agent = {true, map.source()};
    read_keys(map, command_keys(entry.layer, base));
}

// Before any other key, so that a later format's keys do not pass for misspellings.
void check_version(const YamlNode& root) {
    read_entries(root, [](const YamlNode& key, const YamlNode& value) {
        if (key.text != "version" || read_number(value, 1000) == format_version) return;
        throw Error(fmt::format("this postern reads policies of version {}, not {}", format_version, value.text));
    });
}

// Their options have no prefix, so people put these at the top.
void refuse_loose_file_keys(const YamlNode& root) {
    read_entries(root, [](const YamlNode& key, const YamlNode& /*value*/) {
        if (key.text != "mode" && key.text != "write" && key.text != "hide" && key.text != "show") return;
        throw Error(fmt::format("unknown key '{0}'; it belongs under files, as in files: {{{0}: ...}}", key.text));
    });
}

void read_presets(const YamlNode& list, SourcedList<std::string>& presets) {
    read_items(list, [&](const YamlNode& item) {
        presets.push_back({parse_preset_name(read_text(item), item.file), item.source()});
    });
}

}  // namespace

std::vector<KeyReader> shared_keys(Layer& layer, const PathBase& base) {
    auto& settings = layer.settings;
    return {{"presets", [&](const auto& list) { read_presets(list, settings.presets); }},
            {"allow", into_rules(settings.allow, Purpose::allow)},
            {"deny", into_rules(settings.deny, Purpose::deny)},
            {"files", [&](const auto& map) { read_files(map, settings.files, base); }}};
}

Layer parse_policy(std::string_view text, std::string_view name, const PathBase& base) {
    const auto root = parse_yaml(text, name);
    check_version(root);
    refuse_loose_file_keys(root);
    Layer layer;
    auto& settings = layer.settings;
    auto keys = command_keys(layer, base);
    keys.insert(
        keys.end(),
        {{"commands", [&](const auto& map) { read_commands(map, layer.commands, base); }},
         {"agent", [&](const auto& map) { read_agent(map, layer.commands, base); }},
         {"mcp", [&](const auto& map) { read_servers(map, layer.commands, base); }},
         {"ask", into_flag(settings.ask)},
         {"reviewer", into_value(settings.reviewer, [&](const auto& path) { return base.resolve_program(path); })},
         {"lock", [&](const auto& map) { settings.locks.push_back(read_lock(map)); }},
         {"audit", [&](const auto& map) { read_audit(map, settings.audit, base); }},
         {"revoked", into_list(settings.revoked, std::identity())},
         {"version", [](const auto& /*checked above*/) {}}});
    read_keys(root, keys);
    return layer;
}

}  // namespace postern::policy
