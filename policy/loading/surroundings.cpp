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
    for (const auto& preset : layer.settings.presets) presets_.insert(preset.value);
    for (const auto& entry : layer.commands) note_writable(entry.layer);
}

WritablePlaces PolicySurroundings::writable_places() const {
    auto paths = writable_;
    for (const auto& name : presets_) add_preset_state(name, {folders().home, workspace()}, paths);
    return {workspace(), folders(), paths};
}

PresetContext PolicySurroundings::preset_context() const {
    return preset_context_at(site_, [this] { return writable_places(); });
}

}  // namespace postern::policy
