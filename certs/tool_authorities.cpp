#include "certs/tool_authorities.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "certs/trust_sources.hpp"
#include "policy/pasted_url.hpp"

namespace postern::certs {
namespace {

namespace fs = std::filesystem;

struct ToolSettings {
    std::string_view file;  // in the home folder
    std::string_view authority_key;
};

constexpr std::array tool_settings = {
    ToolSettings{".npmrc", "cafile"},        ToolSettings{".config/pip/pip.conf", "cert"},
    ToolSettings{".pip/pip.conf", "cert"},   ToolSettings{".cargo/config.toml", "cainfo"},
    ToolSettings{".gitconfig", "sslcainfo"},
};

// These come with no registry, so they serve only to name the fix.
constexpr std::array authority_variables = {"NODE_EXTRA_CA_CERTS", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
                                            "GIT_SSL_CAINFO",      "PIP_CERT",           "CARGO_HTTP_CAINFO",
                                            "AWS_CA_BUNDLE",       "NPM_CONFIG_CAFILE",  "npm_config_cafile"};

bool names_registry(std::string_view key) {
    return key == "registry" || key == "index" || key == "index-url" || key == "extra-index-url" ||
           (key.starts_with('@') && key.ends_with(":registry"));
}

std::optional<policy::Host> host_of_registry(std::string_view url) {
    if (constexpr std::string_view cargo_prefix = "sparse+"; url.starts_with(cargo_prefix))
        url.remove_prefix(cargo_prefix.size());
    const auto parts = policy::PastedUrl::split(url);
    const auto destination = policy::Destination::parse(parts.authority, 443);
    return parts.scheme == "https" && destination ? std::optional(destination->host) : std::nullopt;
}

ToolAuthority authority_in(const fs::path& home, const ToolSettings& tool) {
    ToolAuthority authority;
    for (const auto& [key, value] : settings_in(home / tool.file)) {
        if (key == tool.authority_key) authority.file = path_in_setting(value, home);
        if (!names_registry(key)) continue;
        if (auto host = host_of_registry(value)) authority.hosts.push_back(std::move(*host));
    }
    return authority;
}

}  // namespace

std::vector<ToolAuthority> tool_authorities(const fs::path& home, const WritablePlaces& places) {
    std::vector<ToolAuthority> found;
    for (const auto& tool : tool_settings) {
        auto authority = authority_in(home, tool);
        if (!authority.file.empty() && !places.reach(home / tool.file)) found.push_back(std::move(authority));
    }
    for (const auto* name : authority_variables)
        if (const char* file = std::getenv(name)) found.push_back({.file = file});
    std::erase_if(found, [&](const auto& authority) {
        return !authority.file.is_absolute() || places.reach(authority.file) ||
               is_among(authority.file, system_bundles());
    });
    for (auto& authority : found) authority.certificates = read_trust_file(authority.file);
    return found;
}

}  // namespace postern::certs
