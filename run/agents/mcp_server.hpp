#pragma once

#include <string>
#include <vector>

#include "base/process/environment.hpp"
#include "launcher/fence.hpp"
#include "policy/policy.hpp"
#include "secrets/settings/filter.hpp"

namespace postern::run {

// Replaces the references to variables that are set. Each of `forms` has the word NAME in it, as "${NAME}" does.
std::string expand_variables(std::string_view text, const std::vector<std::string>& forms,
                             const Environment& variables);

// A stdio server, as the agent's settings had it when the run began. The agent can only name it.
struct McpServer {
    std::vector<std::string> id;  // its name, and which of the preset's settings has it
    std::vector<std::string> command;
    Environment environment;
    std::vector<std::string> variable_forms;
    bool is_users = false;  // and not a project's

    // In the server's worker: a secret of its entry takes its value from the settings, if they have one.
    void export_secrets(const policy::Policy& policy) const;

    // Gives the spec this command and these variables, with placeholders for their credentials.
    void complete(launcher::FenceSpec& spec, const policy::Policy& policy, const secrets::SettingsFilter& filter) const;

    auto fields(auto& archive) { return archive(id, command, environment, variable_forms, is_users); }
};

}  // namespace postern::run
