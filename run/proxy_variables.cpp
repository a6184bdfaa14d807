#include "run/proxy_variables.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "launcher/fence.hpp"

namespace postern::run {
namespace {

constexpr std::string_view loopback_hosts = "localhost,127.0.0.1,::1";

// Endings of names in lower case, as in npm_config_https_proxy and CARGO_HTTP_PROXY.
constexpr std::array proxy_url_endings{"http_proxy", "https_proxy",      "all_proxy",  "ftp_proxy",
                                       "grpc_proxy", "npm_config_proxy", "yarn_proxy", "pip_proxy"};
constexpr std::array no_proxy_endings{"no_proxy", "noproxy", "no_grpc_proxy"};

bool ends_with_one_of(const std::string& name, const auto& endings) {
    return std::ranges::any_of(endings, [&](std::string_view ending) {
        if (!name.ends_with(ending)) return false;
        return name.size() == ending.size() || name[name.size() - ending.size() - 1] == '_';
    });
}

bool holds_proxy_password(const Environment::value_type& variable, const std::optional<proxy::ParentProxy>& parent) {
    const auto colon = parent ? parent->login.find(':') : std::string::npos;
    if (colon == std::string::npos || colon + 1 == parent->login.size()) return false;
    const auto password = std::string_view(parent->login).substr(colon + 1);
    const auto& [name, value] = variable;
    if (value.find(password) == std::string::npos) return false;
    // A short password may be a word that turns up by chance, in PATH for one.
    constexpr std::size_t never_by_chance = 12;
    return password.size() >= never_by_chance || value.find(parent->login) != std::string::npos ||
           lowered(name + value).find("proxy") != std::string::npos;
}

std::string fence_proxy_url() {
    return fmt::format("http://127.0.0.1:{}", launcher::inside_proxy_port);
}

}  // namespace

void point_at_fence_proxy(Environment& environment) {
    point_at_proxy(environment, fence_proxy_url());
}

void point_at_proxy(Environment& environment, const std::string& url) {
    for (const char* name : {"HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY"}) {
        environment.try_emplace(name);
        environment.try_emplace(lowered(name));
    }
    for (auto& [name, value] : environment) {
        const auto lower = lowered(name);
        if (ends_with_one_of(lower, no_proxy_endings)) {
            value = loopback_hosts;
        } else if (ends_with_one_of(lower, proxy_url_endings)) {
            value = url;
        }
    }
}

std::vector<std::string> withhold_proxy_passwords(Environment& environment, const proxy::Routing& routing) {
    std::vector<std::string> names;
    for (const auto& variable : environment) {
        if (!holds_proxy_password(variable, routing.for_http) && !holds_proxy_password(variable, routing.for_other))
            continue;
        if (variable.second != fence_proxy_url() && variable.second != loopback_hosts) names.push_back(variable.first);
    }
    for (const auto& name : names) environment.erase(name);
    return names;
}

}  // namespace postern::run
