#include "policy/loading/surroundings.hpp"

#include <algorithm>

#include "policy/layers/preset_entries.hpp"
#include "policy/layers/yaml_reading.hpp"
#include "policy/loading/registries.hpp"

namespace postern::policy {
namespace {

// Loading the preset would tell too, but that may start npm, which must be found safe first.
void add_preset_state(const std::string& name, const PathBase& base, std::vector<std::filesystem::path>& paths) {
    read_entries(preset_entries(name, {"state", "presets"}), [&](const YamlNode& key, const YamlNode& value) {
        if (key.text == "state") paths.push_back(base.resolve(read_text(value)));
        if (key.text == "presets")
            read_items(value, [&](const auto& item) { add_preset_state(item.text, base, paths); });
    });
}

}  // namespace

void PolicySurroundings::note_writable(const Layer& layer) {
    std::ranges::move(writable_paths(layer.settings), std::back_inserter(writable_));
    for (const auto& preset : layer.settings.presets)
        add_preset_state(preset.value, {folders().home, workspace()}, writable_);
    for (const auto& entry : layer.commands) note_writable(entry.layer);
}

WritablePlaces PolicySurroundings::writable_places() const {
    return {workspace(), folders(), writable_};
}

PresetContext PolicySurroundings::preset_context() const {
    return preset_context_at(site_, [this] { return writable_places(); });
}

}  // namespace postern::policy
