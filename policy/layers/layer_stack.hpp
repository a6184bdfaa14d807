#pragma once

#include <functional>
#include <string>

#include "policy/layers/layer.hpp"
#include "policy/layers/presets.hpp"
#include "policy/layers/secret_bindings.hpp"

namespace postern::policy {

// Whether an entry is for the command.
using CommandTest = std::function<bool(const CommandLayer& entry)>;

// Adds layers up, lowest first. Lists add up, the highest single value wins, and a lock bounds the layers after it.
class LayerStack {
public:
    LayerStack(PresetContext context, CommandTest command_test);

    // Before add(), for a command that was asked for inside a run with this policy, which must outlive the stack.
    void keep_from_agent(const Policy& run) { run_ = &run; }

    // With its presets and the `commands:` that match. Throws Error.
    void add(Layer layer);

    // Still without its secrets.
    const Policy& so_far() const { return policy_; }

    Policy finish(bool automatic_secrets) &&;

private:
    void add_settings(Layer layer);
    void reserve_secrets(const Layer& layer);
    void distrust_variables();
    void open_token_urls();
    void reserve_for_agent();
    void reserve_at_gateway();

    PresetContext context_;
    CommandTest command_test_;
    Policy policy_;
    SecretBindings secrets_;
    std::string followed_variable_;
    const Policy* run_ = nullptr;
    std::vector<Layer> skipped_;
};

}  // namespace postern::policy
