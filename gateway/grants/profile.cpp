#include "gateway/grants/profile.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/json_writer.hpp"
#include "gateway/grants/encoding.hpp"
#include "policy/layers/layer.hpp"

namespace postern::gateway {
namespace {

constexpr int profile_format_version = 1;

void check_variable(std::string_view entry) {
    const auto equals = entry.find('=');
    if (equals == std::string_view::npos) throw Error("has a variable without a value");
    policy::parse_variable_name(entry.substr(0, equals));
}

}  // namespace

Profile Profile::parse(std::string_view json) try {
    const JsonMembers page(json);
    page.require_version("postern", profile_format_version);
    Profile profile{.authority = page.text("authority"),
                    .listener_authorities = page.text("listener_authorities"),
                    .variables = page.texts("variables"),
                    .missing_secrets = page.texts("missing_secrets")};
    std::ranges::for_each(profile.variables, check_variable);
    for (const auto& text : page.texts("terminated")) {
        profile.terminated.push_back(policy::HostPattern::parse(text, policy::Purpose::allow));
    }
    return profile;
} catch (const Error& error) {
    throw Error(fmt::format("its answer {}", error.what()));
}

std::string Profile::json() const {
    std::vector<std::string> hosts;
    hosts.reserve(terminated.size());
    for (const auto& pattern : terminated) hosts.push_back(pattern.text(policy::Purpose::allow));
    std::string json;
    JsonObject page(json);
    page.number("postern", profile_format_version).text("authority", authority);
    page.text("listener_authorities", listener_authorities).texts("terminated", hosts);
    page.texts("variables", variables).texts("missing_secrets", missing_secrets).close();
    return json;
}

}  // namespace postern::gateway
