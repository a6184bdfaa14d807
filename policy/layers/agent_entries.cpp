#include "policy/layers/agent_entries.hpp"

#include "base/error.hpp"
#include "policy/layers/yaml_reading.hpp"

namespace postern::policy {
namespace {

AgentHook parse_agent_hook(const std::string& name) {
    if (name != "prefix" && name != "shell") throw Error("a hook is prefix or shell");
    return name == "prefix" ? AgentHook::prefix : AgentHook::shell;
}

NodeReader into_texts(std::vector<std::string>& texts) {
    return [&texts](const YamlNode& list) {
        read_items(list, [&](const YamlNode& item) { texts.push_back(read_text(item)); });
    };
}

}  // namespace

void read_agent_preset(const YamlNode& map, bool is_built_in,
                       const std::function<std::filesystem::path(const YamlNode&)>& path_of, Policy& settings) {
    settings.agent = {true, map.source()};
    auto& preset = settings.agent_preset;
    const auto into_paths_of = [&](PathList& paths) -> NodeReader {
        return [&](const YamlNode& list) {
            read_items(list, [&](const YamlNode& item) { paths.push_back({path_of(item), item.source()}); });
        };
    };
    const auto add_files = [&](const YamlNode& entry) {
        AgentFile file;
        std::vector<std::filesystem::path> paths;
        const auto add_path = [&](const YamlNode& item) { paths.push_back(path_of(item)); };
        read_keys(entry, {{"files", [&](const auto& list) { read_items(list, add_path); }},
                          {"servers", into_texts(file.servers)},
                          {"unset", into_texts(file.unset)},
                          {"variables", into_texts(file.variable_forms)},
                          {"own_copy", [&](const auto& node) { file.own_copy = path_of(node); }}});
        for (auto& path : paths) preset.files.emplace_back(file).path = std::move(path);
    };
    std::vector<KeyReader> keys{{"hook", [&](const auto& node) { preset.hook = parse_agent_hook(read_text(node)); }}};
    if (is_built_in) {
        keys.push_back({"programs", into_paths_of(preset.programs)});
        keys.push_back({"reads", into_paths_of(preset.readable)});
        keys.push_back({"settings", [&](const auto& list) { read_items(list, add_files); }});
    }
    read_keys(map, keys);
}

}  // namespace postern::policy
