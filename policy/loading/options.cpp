#include "policy/loading/options.hpp"

#include <algorithm>
#include <cstdlib>

#include "policy/layers/layer_stack.hpp"
#include "policy/loading/policy_layers.hpp"

namespace postern::policy {

std::optional<std::string> PolicyOptions::find(std::string_view name) const {
    const auto found = std::ranges::find(given.rbegin(), given.rend(), name, &Given::name);
    return found == given.rend() ? std::nullopt : std::optional(found->value);
}

Policy load_policy(const PolicyOptions& options, std::span<const std::string> command) {
    const PolicyLayers layers(options);
    const char* search_path = std::getenv("PATH");
    return layers.policy_for(
        {layers.entries_for(command, search_path ? search_path : "/usr/bin:/bin", Site::here().workspace)});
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
