#include "cli/policy_options.hpp"

#include "policy/layers/presets.hpp"
#include "policy/loading/option_table.hpp"

namespace postern::cli {
namespace {

bool takes_option(policy::OptionsOf subcommand, const policy::PolicyOption& option) {
    return subcommand == policy::OptionsOf::run ||
           option.also_for <=
               (subcommand == policy::OptionsOf::serve ? policy::AlsoFor::serve : policy::AlsoFor::explain);
}

}  // namespace

const policy::PolicyOptions& declare_policy_options(Subcommand& command, policy::OptionsOf subcommand) {
    auto& options = command.state<policy::PolicyOptions>();
    options.subcommand = subcommand;
    for (const auto& option : policy::policy_option_table()) {
        if (!takes_option(subcommand, option)) continue;
        const ValueSink keep = [&options, &option](const std::string& value) {
            options.given.push_back({std::string(option.name), option.value_name.empty() ? "" : value});
        };
        auto& parameter =
            command.option(std::string(option.name), std::string(option.value_name), std::string(option.help), keep);
        parameter.repeatable = option.repeatable;
        if (option.name == "--mode") parameter.choices = {"read-only", "workspace-write", "full-access"};
        if (option.name == "--preset") {
            for (const auto name : policy::preset_names()) parameter.choices.emplace_back(name);
        }
    }
    return options;
}

}  // namespace postern::cli
