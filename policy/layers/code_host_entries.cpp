#include "policy/layers/code_host_entries.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "policy/layers/preset_files.hpp"
#include "policy/layers/self_hosted.hpp"
#include "policy/repos/code_host.hpp"

namespace postern::policy {
namespace {

template <typename Value, typename Parse>
NodeReader into_parsed(std::vector<Value>& values, Parse parse) {
    return [&values, parse](const YamlNode& list) {
        read_items(list, [&](const YamlNode& item) { values.push_back(parse(read_text(item))); });
    };
}

NodeReader into_words(std::vector<std::string>& words) {
    return into_parsed(words, std::identity());
}

Rule parse_host_rule(const std::string& text) {
    return Rule::parse(text, Purpose::allow, {});
}

Endpoint parse_endpoint(const std::string& text) {
    const auto rule = parse_host_rule(text);
    return {rule.hosts, rule.path ? rule.path->text() : ""};
}

WriteList::Route parse_write_route(const std::string& text) {
    const auto words = split_list(text, ' ');
    if (words.size() != 2) throw Error("a route is METHOD,... /PATH");
    const auto methods = split_list(words.front());
    WriteList::Route route{{methods.begin(), methods.end()}, PathPattern::parse(words.back())};
    if (route.path.segments().empty()) throw Error("a route must lie below the repository");
    return route;
}

WriteList read_write_list(const YamlNode& map) {
    WriteList writes;
    const auto read_upstream = [&](const YamlNode& node) {
        if (read_boolean(node)) writes.needs = RepoAccess::contribute;
    };
    read_keys(map, {{"rest", into_parsed(writes.rest, parse_write_route)},
                    {"mutations", into_words(writes.mutations)},
                    {"upstream", read_upstream},
                    {"moves", [&](const auto& node) { writes.moves = read_text(node); }}});
    return writes;
}

NumberedHosts read_numbered_hosts(const YamlNode& key, const YamlNode& list) {
    NumberedHosts numbered{HostPattern::parse(key.text, Purpose::allow)};
    if (!numbered.hosts.labels.ends_with('*') ||
        numbered.hosts.labels.find_first_of("*.") + 1 != numbered.hosts.labels.size()) {
        throw Error("its first label must end in *, where the number stands");
    }
    read_items(list, [&](const YamlNode& range) {
        constexpr unsigned most = 65535;
        if (range.items.size() != 2) throw Error("a range is [FIRST, LAST]");
        numbered.ranges.emplace_back(read_number(range.items.front(), most), read_number(range.items.back(), most));
    });
    return numbered;
}

void read_host_api(const YamlNode& map, CodeHost& host) {
    const auto read_writes = [&](const YamlNode& list) {
        read_items(list, [&](const YamlNode& item) { host.writes.push_back(read_write_list(item)); });
    };
    read_keys(map, {{"nested", [&](const auto& node) { host.nested = read_boolean(node); }},
                    {"writes", read_writes},
                    {"text_commands", into_words(host.text_commands)},
                    {"id_fields", into_words(host.id_fields)},
                    {"name_fields", into_words(host.name_fields)},
                    {"node_query", [&](const auto& node) { host.node_query = read_text(node); }},
                    {"name_at", into_words(host.name_at)}});
}

}  // namespace

void read_code_host(const YamlNode& map, Policy& settings) {
    auto host = std::make_shared<CodeHost>();
    host->source = map.source();
    std::ranges::transform(settings.allow, std::back_inserter(host->hosts), &Rule::hosts);
    const auto read_numbered = [&](const YamlNode& entries) {
        read_entries(entries, [&](const auto& key, const auto& list) {
            host->numbered.push_back(read_numbered_hosts(key, list));
        });
    };
    read_keys(map, {{"names", into_words(host->names)},
                    {"numbered", read_numbered},
                    {"git", into_parsed(host->git, parse_endpoint)},
                    {"lfs", into_parsed(host->lfs, parse_endpoint)},
                    {"rest", into_parsed(host->rest, parse_endpoint)},
                    {"by_number", into_parsed(host->by_number, parse_endpoint)},
                    {"graphql", into_parsed(host->graphql, parse_endpoint)},
                    {"reads", into_parsed(host->reads, parse_host_rule)},
                    {"api", [&](const auto& api) { read_host_api(api, *host); }}});
    if (host->names.empty() || host->hosts.empty()) map.fail("a code host needs names, and allow rules above it");
    settings.code_hosts.push_back(std::move(host));
}

CodeHosts code_hosts_of(std::span<const std::string> presets) {
    CodeHosts hosts;
    for (const auto& name : presets) {
        const auto source = "preset " + name;
        const auto file = find_preset(without_host(name));
        if (file.text.find("\ncode_host:") == std::string::npos) continue;
        Policy settings;
        read_entries(part_for_host(file.parse(source), name), [&](const auto& key, const auto& value) {
            if (key.text == "allow") into_parsed(settings.allow, parse_host_rule)(value);
            if (key.text == "code_host") read_code_host(value, settings);
        });
        std::ranges::move(settings.code_hosts, std::back_inserter(hosts));
    }
    return hosts;
}

CodeHosts built_in_code_hosts() {
    const auto names = preset_names();
    return code_hosts_of(std::vector<std::string>(names.begin(), names.end()));
}

NodeReader into_repos(std::vector<RepoRule>& repos) {
    return [&repos](const YamlNode& list) {
        read_items(list,
                   [&](const YamlNode& item) { repos.push_back(RepoRule::parse(read_text(item), item.source())); });
    };
}

}  // namespace postern::policy
