#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "policy/layers/layer.hpp"

namespace postern::policy {

// What `lock: {options: false}` makes of an option.
enum class WhenLocked : std::uint8_t { refused, accepted, accepted_if_stricter };

// The subcommands beside `run` that take an option. Each takes those of the kinds before its own too.
enum class AlsoFor : std::uint8_t { serve, explain, none };

struct OptionValue {
    std::string text;  // trimmed; empty only for a flag
    Source source;
    const PathBase& base;
    Layer& layer;
    Policy& policy;  // the layer's settings
};

struct PolicyOption {
    std::string_view name;
    std::string_view value_name;  // empty for a flag
    bool repeatable;
    WhenLocked when_locked;
    AlsoFor also_for;
    std::string_view help;
    void (*apply)(const OptionValue&);  // null if it is not a setting of the policy; may throw Error
};

// Every option of `run`, in the order of --help.
std::span<const PolicyOption> policy_option_table();

}  // namespace postern::policy
