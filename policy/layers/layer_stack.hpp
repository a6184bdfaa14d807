#pragma once

#include <functional>
#include <span>
#include <string>

#include "policy/layers/layer.hpp"
#include "policy/layers/presets.hpp"
#include "policy/layers/secret_bindings.hpp"

namespace postern::policy {

// Whether the command starts with these words.
using CommandTest = std::function<bool(std::span<const std::string> words)>;

// Adds layers up, lowest first. Lists add up, the highest single value wins, and a lock bounds the layers after it.
class LayerStack {
public:
    LayerStack(PresetContext context, CommandTest command_test);

    // With its presets and the `commands:` that match. Throws Error.
    void add(Layer layer);

    // Still without its secrets.
    const Policy& so_far() const { return policy_; }

    Policy finish(bool automatic_secrets) &&;

private:
    void add_settings(Layer layer);
    void reserve_secrets(const Layer& layer);

    PresetContext context_;
    CommandTest command_test_;
    Policy policy_;
    SecretBindings secrets_;
};

}  // namespace postern::policy
