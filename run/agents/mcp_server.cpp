#include "run/agents/mcp_server.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"
#include "base/say.hpp"
#include "policy/shell/word_reader.hpp"

namespace postern::run {
namespace {

// If `text` starts with a reference of this form that has a value, takes it off and gives that.
std::optional<std::string> take_reference(std::string_view& text, std::string_view form, const Environment& variables) {
    constexpr std::string_view slot = "NAME";
    const auto before = form.substr(0, form.find(slot));
    const auto after = form.substr(std::min(before.size() + slot.size(), form.size()));
    if (!text.starts_with(before)) return std::nullopt;
    const auto rest = text.substr(before.size());
    const auto name = rest.substr(0, policy::variable_name_size(rest));
    const auto end = rest.find(after, name.size());
    if (name.empty() || end == std::string_view::npos) return std::nullopt;
    const auto otherwise = rest.substr(name.size(), end - name.size());
    const auto found = variables.find(name);
    if (otherwise.empty() ? found == variables.end() : !otherwise.starts_with(":-")) return std::nullopt;
    text = rest.substr(end + after.size());
    return found == variables.end() ? std::string(otherwise.substr(2)) : found->second;
}

bool is_secret_variable(const std::string& name, const policy::Policy& policy) {
    return std::ranges::count(policy.secrets, name, &policy::SecretSpec::name) > 0;
}

}  // namespace

std::string expand_variables(std::string_view text, const std::vector<std::string>& forms,
                             const Environment& variables) {
    std::string expanded;
    while (!text.empty()) {
        std::optional<std::string> value;
        for (auto form = forms.begin(); !value && form != forms.end(); ++form)
            value = take_reference(text, *form, variables);
        expanded += value.value_or(std::string(1, text.front()));
        if (!value) text.remove_prefix(1);
    }
    return expanded;
}

void McpServer::export_secrets(const policy::Policy& policy) const {
    for (const auto& secret : policy.secrets) {
        const auto given = environment.find(secret.name);
        if (given == environment.end() || secret.from != policy::SecretOrigin(policy::FromVariable{secret.name}))
            continue;
        // A project's settings must not choose which of the user's variables goes to the secret's hosts.
        const auto value =
            is_users ? expand_variables(given->second, variable_forms, current_environment()) : given->second;
        if (!value.empty() && value.find_first_of("${") == std::string::npos)
            checked(::setenv(secret.name.c_str(), value.c_str(), 1), "cannot set a variable");
    }
}

void McpServer::complete(launcher::FenceSpec& spec, const policy::Policy& policy,
                         const secrets::SettingsFilter& filter) const {
    boost::json::object settings{{"args", boost::json::array(command.begin(), command.end())}};
    auto& own = settings["env"].emplace_object();
    for (const auto& [name, value] : environment)
        if (!is_secret_variable(name, policy)) own[name] = value;
    const auto text = boost::json::serialize(settings);
    const auto masked = boost::json::parse(
        filter.copy_of(text, secrets::Format::json, secrets::read_settings(secrets::Format::json, text)));

    const auto fences = spec.environment;
    const auto expand = [&](const boost::json::value& value) {
        return expand_variables(value.as_string(), variable_forms, fences);
    };
    spec.arguments.clear();
    for (const auto& word : masked.at("args").as_array()) spec.arguments.push_back(expand(word));
    for (const auto& variable : masked.at("env").as_object()) {
        spec.environment[variable.key()] = expand(variable.value());
        if (variable.value() != own.at(variable.key()))
            say(
                fmt::format("the MCP server {0} gets a placeholder for {1}; to make that work, add to your policy: "
                            "mcp: {{{0}: {{allow: [HOST], secrets: {{{1}: {{hosts: [HOST]}}}}}}}}",
                            id.front(), std::string(variable.key())));
    }
}

}  // namespace postern::run
