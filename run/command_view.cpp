#include "run/command_view.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "certs/browser_trust.hpp"
#include "certs/command_trust.hpp"
#include "launcher/plan/layout.hpp"
#include "run/proxy_variables.hpp"
#include "run/tool_files.hpp"
#include "secrets/logins/login_folders.hpp"
#include "secrets/settings/settings_files.hpp"

namespace postern::run {
namespace {

std::filesystem::path trust_files_folder() {
    return launcher::FilePlan::private_file("trust").parent_path();
}

void add_trust_files(launcher::FenceSpec& spec, std::vector<certs::TrustFile> files) {
    for (auto& file : files) {
        spec.files.push_back(
            {launcher::FilePlan::private_file(file.name), std::move(file.content), std::move(file.replaces)});
    }
}

void add_trust(launcher::FenceSpec& spec, std::string_view authorities, certs::Tunnels tunnels,
               const launcher::FilePlan& plan, std::span<const std::string> npm_settings) {
    const auto lookup = [&](const char* name) {
        const auto found = spec.environment.find(name);
        return found == spec.environment.end() ? nullptr : found->second.c_str();
    };
    auto trust = certs::command_trust(authorities, trust_files_folder(), lookup, tunnels, plan.layout().view.caches,
                                      npm_settings);
    add_trust_files(spec, std::move(trust.files));
    for (auto& [name, value] : trust.variables) spec.environment[name] = std::move(value);
}

// Chromium takes ~/.pki if it exists, and newer ones otherwise a folder in ~/.local/share.
void add_browser_trust(launcher::FenceSpec& spec, std::string_view authorities, launcher::FilePlan& plan) {
    const std::filesystem::path home = plan.layout().home;
    const auto place = home / ".pki/nssdb";
    auto found = certs::existing_paths({place, home / ".local/share/pki/nssdb"});
    std::erase_if(found, [&](const auto& database) { return plan.is_hidden(database); });
    if ((found.empty() && authorities.empty()) || plan.is_shown(place)) return;
    plan.add_scratch(place);
    std::error_code unreachable;
    if (!plan.layout().view.caches.contains(std::filesystem::weakly_canonical(place, unreachable))) return;
    auto trust = certs::browser_trust(authorities, trust_files_folder(), found.empty() ? "" : found.front());
    add_trust_files(spec, std::move(trust.files));
    spec.files.push_back({place / "pkcs11.txt", std::move(trust.modules)});
}

// A tool whose settings name a relay on this machine connects to that port, where the fence's proxy then answers.
std::vector<std::uint16_t> ports_to_forward(const policy::Policy& policy, const proxy::Routing& routing) {
    auto ports = policy::values_of(policy.forward_ports);
    for (const auto* parent : routing.proxies()) {
        const auto port = parent->address.port;
        if (port < launcher::inside_proxy_port && routing.proxy_at({*policy::Host::parse("localhost"), port}))
            ports.push_back(port);
    }
    return ports;
}

// A gateway gives the placeholders of the whole grant.
bool is_kept_from_command(const std::string& name, const policy::Policy& policy) {
    const policy::SecretOrigin variable = policy::FromVariable{name};
    return policy.agent.value && std::ranges::count(policy.secrets, name, &policy::SecretSpec::name) == 0 &&
           std::ranges::count(policy.withheld_secrets, variable, &policy::Sourced<policy::SecretOrigin>::value) > 0;
}

// Returns the names of the variables that it removed.
std::vector<std::string> take_out_credentials(Environment& environment, const policy::Policy& policy,
                                              const WayOut& way) {
    environment.erase("POSTERN_GRANT");
    point_at_fence_proxy(environment);
    std::vector<std::string> withheld;
    for (const auto& origin : policy.withheld_secrets) {
        std::ranges::move(secrets::withhold_source_variables(origin.value, environment), std::back_inserter(withheld));
    }
    auto pass = secrets::mask_environment(environment, *way.vault);
    for (const auto& [name, placeholder] : way.placeholders) {
        if (is_kept_from_command(name, policy)) continue;
        environment[name] = placeholder;
        pass.push_back(name);
    }
    for (const auto& name : policy.pass_env) pass.push_back(name.value);
    std::ranges::move(withhold_credentials(environment, pass), std::back_inserter(withheld));
    std::ranges::move(withhold_proxy_passwords(environment, way.settings.routing), std::back_inserter(withheld));
    return withheld;
}

// One whose value the command can read is not masked.
std::vector<std::string> masked_names(const secrets::Secrets& secrets, const WayOut& way,
                                      const secrets::SettingsNotes& notes) {
    std::vector<std::string> names;
    names.reserve(way.placeholders.size());
    for (const auto& variable : way.placeholders) names.push_back(variable.name);
    std::ranges::copy(secrets.masked_file_names(), std::back_inserter(names));
    std::erase_if(names, [&](const auto& name) { return notes.readable.contains(name); });
    for (auto& name : names)
        if (secrets.is_from_dotenv(name)) name += " (from .env)";
    return names;
}

std::string notes_text(const secrets::SettingsNotes& notes) {
    constexpr std::size_t most_named = 10;
    std::string text;
    for (const auto& [name, path] : notes.readable) text += fmt::format("; {} is readable in {}", name, path);
    const auto named = std::span(notes.hidden).first(std::min(notes.hidden.size(), most_named));
    if (!named.empty()) text += fmt::format("; hidden until --show names them: {}", fmt::join(named, ", "));
    if (notes.hidden.size() > most_named) text += fmt::format(" and {} more", notes.hidden.size() - most_named);
    if (!notes.unsearched.empty()) text += "; " + notes.unsearched;
    return text;
}

}  // namespace

CommandView CommandView::make(std::span<const std::string> command, const policy::Site& site,
                              const policy::Policy& policy, const secrets::Secrets& secrets, const WayOut& way,
                              launcher::FilePlan& plan) {
    const auto filter = secrets::filter_for(policy, *way.vault);
    const auto notes = secrets::filter_settings(site, policy, filter, secrets::logins_by_folder(policy, plan), plan);
    copy_tool_settings(policy, filter, plan);
    CommandView view{.spec = {.arguments = secrets::masked_words(command, *way.vault),
                              .environment = current_environment(),
                              .files = secrets.masked_files(filter, plan),
                              .forward_ports = ports_to_forward(policy, way.settings.routing)},
                     .masked = masked_names(secrets, way, notes),
                     .notes = notes_text(notes),
                     .npm_settings = notes.npm_settings};
    add_private_copies(policy, filter, plan, view.spec.files);
    auto& environment = view.spec.environment;
    view.withheld = take_out_credentials(environment, policy, way);
    for (const auto& [variable, source] : policy.environment) variable.apply_to(environment[variable.name]);
    std::erase_if(view.withheld, [&](const std::string& name) { return environment.contains(name); });
    plan.adapt(environment);
    return view;
}

void CommandView::trust(std::string_view authorities, const policy::Policy& policy, launcher::FilePlan& plan) {
    const auto tunnels = policy::may_tunnel(policy) ? certs::Tunnels::possible : certs::Tunnels::none;
    if (!authorities.empty()) add_trust(spec, authorities, tunnels, plan, npm_settings);
    add_browser_trust(spec, authorities, plan);
}

}  // namespace postern::run
