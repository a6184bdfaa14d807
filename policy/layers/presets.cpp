#include "policy/layers/presets.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "base/text.hpp"
#include "policy/layers/agent_entries.hpp"
#include "policy/layers/code_host_entries.hpp"
#include "policy/layers/policy_file.hpp"
#include "policy/layers/preset_entries.hpp"
#include "policy/layers/preset_places.hpp"
#include "policy/layers/project.hpp"
#include "policy/layers/self_hosted.hpp"
#include "policy/pasted_url.hpp"

namespace postern::policy {

namespace {

YamlNode filled_in(YamlNode node, std::string_view slot, const std::string& value) {
    boost::replace_all(node.text, slot, value);
    for (auto& item : node.items) item = filled_in(std::move(item), slot, value);
    return node;
}

YamlNode for_registry(YamlNode node, const std::string& url) {
    const std::string authority(PastedUrl::split(url).authority);
    auto word = boost::to_upper_copy(authority, std::locale::classic());
    std::ranges::replace_if(word, [](char letter) { return !std::isalnum(letter, std::locale::classic()); }, '_');
    node = filled_in(filled_in(std::move(node), "{authority}", authority), "{HOST}", word);
    node = filled_in(std::move(node), "{host}", url.substr(0, url.find('/', url.find("://") + 3)));
    return filled_in(std::move(node), "{url}", url);
}

// One path on a shared host says little about the tool.
bool opens_host(const std::vector<Rule>& rules, const Destination& destination) {
    return std::ranges::any_of(rules, [&](const Rule& rule) { return !rule.path && rule.hosts.matches(destination); });
}

// The keys that only presets have.
class PresetReader {
public:
    PresetReader(std::string_view name, const PresetContext& context)
        : context_(context), base_{context.folders.home, context.workspace}, has_host_(without_host(name) != name) {
        if (has_host_) registries_.push_back(registry_of_preset(name));
    }

    Preset read(const YamlNode& usual, bool is_built_in) {
        const auto moved = is_built_in ? with_moved_folder(usual, context_, preset_) : std::nullopt;
        const YamlNode* for_each_registry = nullptr;
        const YamlNode* when_moved = nullptr;
        const YamlNode* base_url = nullptr;
        auto keys = shared_keys(preset_.layer, base_);
        keys.insert(keys.end(),
                    {{"about", [&](const auto& node) { preset_.about = read_text(node); }},
                     {"tokens", [&](const auto& map) { read_secrets(map, base_, true, preset_.layer.tokens); }},
                     {"env", [&](const auto& map) { read_variables(map, false); }},
                     {"append_env", [&](const auto& map) { read_variables(map, true); }},
                     {"code_host", [&](const auto& map) { read_code_host(map, preset_.layer.settings); }},
                     {"agent",
                      [&](const auto& map) {
                          read_agent_preset(
                              map, is_built_in, [this](const auto& node) { return path_of(node); },
                              preset_.layer.settings);
                      }},
                     {"self_hosted", [](const auto& /*read in place of the rest, or not at all*/) {}},
                     {"base_url", [&](const auto& map) { base_url = &map; }},
                     {"registries", [&](const auto& list) { read_registries(list); }},
                     {"registry_hints", [](const auto& /*read only for advice*/) {}},
                     {"lock_files", [](const auto& /*the same*/) {}},
                     {"each_registry", [&](const auto& map) { for_each_registry = &map; }}});
        const auto make_folder = [&](const YamlNode& item) { files().tool_files.push_back({.path = path_of(item)}); };
        // No lock sees what these make writable.
        if (is_built_in) {
            keys.insert(keys.end(),
                        {{"caches", [&](const auto& map) { read_caches(map); }},
                         {"state", [&](const auto& node) { read_state(node); }},
                         {"folders", [&](const auto& list) { read_items(list, make_folder); }},
                         {"read_only_folders", [&](const auto& list) { read_made_folders(list, files().protect); }},
                         {"scratch_folders", [&](const auto& list) { read_made_folders(list, files().scratch); }},
                         {"moved_by", [](const auto& /*followed above*/) {}},
                         {"when_moved", [&](const auto& map) { when_moved = &map; }},
                         {"private_copies", [&](const auto& map) { read_private_copies(map); }},
                         {"own_home", [&](const auto& map) { read_own_home(map); }},
                         {"first_files", [&](const auto& map) { read_first_files(map); }}});
        }
        read_keys(moved ? *moved : usual, keys);
        if (moved && when_moved) read_over(*when_moved, keys);
        if (base_url) read_base_url(*base_url, context_, preset_);
        preset_.fixed_rules = preset_.layer.settings.allow.size();
        if (for_each_registry) read_for_each_registry(*for_each_registry);
        return std::move(preset_);
    }

private:
    FilePolicy& files() { return preset_.layer.settings.files; }

    // Caches lie in postern's own folder for this project; "{cache}" stands for that folder.
    std::string expand(const YamlNode& node) {
        if (node.text.find("{cache}") != std::string::npos && cache_.empty()) {
            cache_ = project_cache(context_.folders, context_.workspace);
        }
        return read_text(filled_in(filled_in(node, "{home}", base_.home), "{cache}", cache_));
    }

    std::filesystem::path path_of(const YamlNode& node) {
        return node.text.starts_with('~') ? base_.resolve(read_text(node)) : std::filesystem::path(expand(node));
    }

    void read_caches(const YamlNode& list) {
        read_items(list, [&](const YamlNode& item) { files().tool_folders.push_back({expand(item), item.source()}); });
    }

    void read_variables(const YamlNode& map, bool append) {
        read_entries(map, [&](const YamlNode& key, const YamlNode& value) {
            preset_.layer.settings.environment.push_back(
                {{key.text, value.text.empty() ? "" : expand(value), append}, key.source()});
        });
    }

    // People keep the scripts that their settings name beside the settings, and the tool runs them outside the fence
    // too.
    void read_state(const YamlNode& node) {
        const auto folder = base_.resolve(read_text(node));
        files().tool_folders.push_back({folder, node.source()});
        std::error_code ignored;
        for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
            const auto ending = entry.path().extension();
            const auto status = entry.status(ignored);
            const bool is_script =
                ending == ".sh" || ending == ".py" || ending == ".js" || ending == ".mjs" || ending == ".ts" ||
                (status.permissions() & std::filesystem::perms::owner_exec) != std::filesystem::perms::none;
            if (!is_script || !is_regular_file(status)) continue;
            files().protect.push_back({entry.path(), node.source()});
            preset_.layer.settings.agent_preset.programs.push_back(files().protect.back());
        }
    }

    // The tool fills these by itself. Made beforehand, they can be covered; otherwise each first run would be held.
    void read_made_folders(const YamlNode& list, PathList& folders) {
        read_items(list, [&](const YamlNode& item) {
            files().tool_files.push_back({.path = path_of(item)});
            folders.push_back({path_of(item), item.source()});
        });
    }

    void read_first_files(const YamlNode& map) {
        read_entries(map, [&](const YamlNode& key, const YamlNode& value) {
            files().tool_files.push_back({.path = path_of(key), .content = std::string(trimmed(value.text))});
        });
    }

    // Its tokens replace those of the same name.
    void read_over(const YamlNode& map, const std::vector<KeyReader>& keys) {
        auto& tokens = preset_.layer.tokens;
        const auto usual = std::exchange(tokens, {});
        read_keys(map, keys);
        for (const auto& token : usual)
            if (std::ranges::count(tokens, token.name, &SecretDraft::name) == 0) tokens.push_back(token);
    }

    void read_private_copies(const YamlNode& map) {
        read_entries(map, [&](const YamlNode& key, const YamlNode& changes) {
            std::error_code ignored;
            if (!std::filesystem::is_directory(path_of(key).parent_path(), ignored) && !is_first_file(path_of(key)))
                return;
            files().tool_files.push_back(
                {.path = path_of(key), .copy_of = path_of(key), .content = read_text(changes)});
        });
    }

    bool is_first_file(const std::filesystem::path& path) {
        return std::ranges::count(files().tool_files, path, &ToolFile::path) > 0;
    }

    void link_if_present(const std::filesystem::path& link, const std::filesystem::path& target) {
        std::error_code ignored;
        if (std::filesystem::exists(target, ignored)) files().tool_files.push_back({.path = link, .link_to = target});
    }

    // For a tool that must write to its settings: a folder of this project's own, filled from the user's.
    void read_own_home(const YamlNode& map) {
        std::filesystem::path home;
        std::filesystem::path users;
        const auto link = [&](const YamlNode& item) {
            for (const auto& target : PathBase{base_.home, users}.expand(read_text(item))) {
                link_if_present((home / target.lexically_relative(users)).lexically_normal(), target);
            }
        };
        const auto copy = [&](const YamlNode& name, const YamlNode& changes) {
            std::error_code ignored;
            if (changes.text.empty() && !std::filesystem::exists(users / name.text, ignored)) return;
            files().tool_files.push_back(
                {.path = home / name.text, .copy_of = users / name.text, .content = changes.text});
        };
        read_keys(map, {{"at", [&](const auto& node) { home = path_of(node); }},
                        {"in_place_of", [&](const auto& node) { users = path_of(node); }},
                        {"link", [&](const auto& list) { read_items(list, link); }},
                        {"copy", [&](const auto& names) { read_entries(names, copy); }}});
        files().tool_folders.push_back({home, map.source()});
    }

    void read_registries(const YamlNode& list) {
        if (has_host_) return;
        read_items(list, [&](const YamlNode& item) {
            for (auto& url : context_.find_registries(read_registry_source(item, base_)))
                if (std::ranges::find(registries_, url) == registries_.end()) registries_.push_back(std::move(url));
        });
    }

    // A token goes to the first registry alone, unless each gives it another name.
    void read_for_each_registry(const YamlNode& map) {
        if (registries_.empty() && preset_.layer.settings.allow.empty())
            map.fail("your settings name no registry for this preset; write it as NAME@HOST");
        std::vector<SecretDraft> tokens;
        for (const auto& url : registries_) {
            std::vector<SecretDraft> own;
            auto keys = shared_keys(preset_.layer, base_);
            keys.push_back({"tokens", [&](const auto& node) { read_secrets(node, base_, true, own); }});
            read_keys(for_registry(map, url), keys);
            for (auto& token : own)
                if (std::ranges::count(tokens, token.name, &SecretDraft::name) == 0) tokens.push_back(std::move(token));
        }
        std::ranges::move(tokens, std::back_inserter(preset_.layer.tokens));
    }

    const PresetContext& context_;
    PathBase base_;
    bool has_host_;
    std::filesystem::path cache_;
    std::vector<std::string> registries_;
    Preset preset_;
};

}  // namespace

Preset load_preset(std::string_view name, const PresetContext& context) {
    const auto file = find_preset(without_host(name));
    const bool is_built_in = file.path.empty();
    if (!is_built_in && context.could_be_planted && context.could_be_planted(file.path))
        throw Error(printable(file.path.native()) + " cannot be used: a command could have written it");
    const auto source = is_built_in ? fmt::format("preset {}", name) : file.path.native();
    auto preset = PresetReader(name, context).read(part_for_host(file.parse(source), name), is_built_in);
    if (!is_built_in) preset.layer.settings.policy_files.push_back(file.path);
    return preset;
}

bool is_agents_preset(std::string_view name) {
    bool found = false;
    read_entries(preset_entries(name, {"agent"}),
                 [&](const auto& key, const auto& /*value*/) { found = found || key.text == "agent"; });
    return found;
}

bool leads_to_agents_preset(std::string name) {
    std::vector names{std::move(name)};
    for (std::size_t next = 0; next < names.size(); ++next) {
        const auto current = names[next];  // a copy, since the list grows
        if (is_agents_preset(current)) return true;
        const auto add = [&](const YamlNode& item) {
            if (std::ranges::count(names, lowered(item.text)) == 0) names.push_back(lowered(item.text));
        };
        read_entries(preset_entries(current, {"presets"}), [&](const YamlNode& key, const YamlNode& list) {
            if (key.text == "presets") read_items(list, add);
        });
    }
    return false;
}

PresetCatalog::PresetCatalog(const PresetContext& context) {
    for (const auto& name : all_preset_names()) {
        try {
            const auto preset = load_preset(name, context);
            rules_[name] = fixed_rules_[name] = preset.layer.settings.allow;
            fixed_rules_[name].resize(preset.fixed_rules);
        } catch (const Error&) {
            rules_.erase(name);
        }
    }
}

std::vector<std::string> PresetCatalog::allowing(const Destination& destination) const {
    std::vector<std::string> names;
    for (const auto& [name, rules] : rules_)
        if (opens_host(rules, destination)) names.push_back(name);
    std::ranges::stable_sort(names, {}, [&](const auto& name) { return rules_.at(name).size(); });
    return names;
}

bool PresetCatalog::has_fixed_rule(const Destination& destination) const {
    return std::ranges::any_of(fixed_rules_, [&](const auto& entry) { return opens_host(entry.second, destination); });
}

bool PresetCatalog::mentions(const std::string& preset, const Destination& destination) const {
    const std::string name(without_host(preset));
    const auto& rules = name == preset ? rules_ : fixed_rules_;
    return rules.contains(name) &&
           std::ranges::any_of(rules.at(name), [&](const Rule& rule) { return rule.hosts.matches(destination); });
}

PresetCatalog presets_for_advice() {
    const auto in_files = [](const RegistrySource& source) {
        return source.ask.empty() ? source.search_files() : std::vector<std::string>();
    };
    return PresetCatalog({UserFolders::from_environment(), "/", in_files});
}

}  // namespace postern::policy
