#include "policy/layers/presets.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"
#include "policy/layers/policy_file.hpp"
#include "policy/layers/project.hpp"

namespace postern::policy {

namespace {

std::string_view name_of_preset(const EmbeddedFile& file) {
    return file.name.substr(0, file.name.rfind('.'));
}

YamlNode filled_in(YamlNode node, std::string_view slot, const std::string& value) {
    boost::replace_all(node.text, slot, value);
    for (auto& item : node.items) item = filled_in(std::move(item), slot, value);
    return node;
}

// The keys that only presets have.
class PresetReader {
public:
    explicit PresetReader(const PresetContext& context)
        : context_(context), base_{context.folders.home, context.workspace} {}

    Preset read(const YamlNode& root) {
        auto keys = shared_keys(preset_.layer, base_);
        keys.insert(keys.end(),
                    {{"about", [&](const auto& node) { preset_.about = read_text(node); }},
                     {"tokens", [&](const auto& map) { read_secrets(map, base_, true, preset_.layer.tokens); }},
                     {"caches", [&](const auto& map) { read_caches(map); }},
                     {"env", [&](const auto& map) { read_variables(map, false); }},
                     {"append_env", [&](const auto& map) { read_variables(map, true); }},
                     {"state", [&](const auto& node) { read_state(node); }},
                     {"read_only_folders", [&](const auto& list) { read_made_folders(list, files().protect); }},
                     {"scratch_folders", [&](const auto& list) { read_made_folders(list, files().scratch); }},
                     {"own_home", [&](const auto& map) { read_own_home(map); }},
                     {"first_files", [&](const auto& map) { read_first_files(map); }},
                     {"cargo_settings_in", [&](const auto& node) { link_cargo_settings(node); }},
                     {"each_npm_registry", [&](const auto& map) { read_for_npm(map); }}});
        read_keys(root, keys);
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
            if (is_script && is_regular_file(status)) files().protect.push_back({entry.path(), node.source()});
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
            files().tool_files.push_back({.path = path_of(key), .content = read_text(value)});
        });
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

    // Cargo reads the .cargo of each folder above the workspace by itself, and would take those settings twice.
    void link_cargo_settings(const YamlNode& node) {
        const char* chosen = std::getenv("CARGO_HOME");
        const auto own = chosen && *chosen == '/' ? std::filesystem::path(chosen) : base_.home / ".cargo";
        if (own.filename() == ".cargo" && is_within(context_.workspace, own.parent_path())) return;
        for (const char* name : {"config.toml", "config"}) link_if_present(path_of(node) / name, own / name);
    }

    // Tokens go to the default registry alone.
    void read_for_npm(const YamlNode& map) {
        std::vector<SecretDraft> tokens;
        for (const auto& url : context_.npm_registries()) {
            const auto host = url.substr(0, url.find('/', url.find("://") + 3));
            auto keys = shared_keys(preset_.layer, base_);
            keys.push_back({"tokens", [&](const auto& node) {
                                if (tokens.empty()) read_secrets(node, base_, true, tokens);
                            }});
            read_keys(filled_in(filled_in(map, "{host}", host), "{url}", url), keys);
        }
        std::ranges::move(tokens, std::back_inserter(preset_.layer.tokens));
    }

    const PresetContext& context_;
    PathBase base_;
    std::filesystem::path cache_;
    Preset preset_;
};

}  // namespace

std::vector<std::string_view> preset_names() {
    std::vector<std::string_view> names;
    std::ranges::transform(preset_files(), std::back_inserter(names), name_of_preset);
    std::ranges::sort(names);
    return names;
}

std::string parse_preset_name(std::string_view text) {
    auto name = lowered(text);
    preset_text(name);
    return name;
}

std::string_view preset_text(std::string_view name) {
    const auto files = preset_files();
    const auto found = std::ranges::find(files, name, name_of_preset);
    if (found == files.end()) {
        throw Error(fmt::format("unknown preset '{}'{}", printable(name), suggestions(name, preset_names())));
    }
    return found->content;
}

std::vector<std::string> presets_allowing(const Destination& destination) {
    std::vector<std::pair<std::size_t, std::string>> found;
    for (const auto name : preset_names()) {
        std::vector<Rule> rules;
        read_entries(parse_yaml(preset_text(name), name), [&](const YamlNode& key, const YamlNode& list) {
            if (key.text != "allow") return;
            read_items(list,
                       [&](const YamlNode& item) { rules.push_back(Rule::parse(item.text, Purpose::allow, {})); });
        });
        // One path on a shared host says little about the tool.
        const auto opens_it = [&](const Rule& rule) { return !rule.path && rule.hosts.matches(destination); };
        if (std::ranges::any_of(rules, opens_it)) found.emplace_back(rules.size(), name);
    }
    std::ranges::sort(found);
    std::vector<std::string> names;
    std::ranges::transform(found, std::back_inserter(names), [](const auto& entry) { return entry.second; });
    return names;
}

Preset load_preset(std::string_view name, const PresetContext& context) {
    const auto source = fmt::format("preset {}", name);
    return PresetReader(context).read(parse_yaml(preset_text(name), source, Source::Kind::preset));
}

}  // namespace postern::policy
