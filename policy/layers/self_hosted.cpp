#include "policy/layers/self_hosted.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>
#include <re2/re2.h>

#include "base/text.hpp"
#include "policy/host.hpp"
#include "policy/layers/yaml_reading.hpp"
#include "policy/pasted_url.hpp"

namespace postern::policy {
namespace {

Destination host_of_preset(std::string_view preset) {
    const auto url = PastedUrl::split(trimmed(preset.substr(preset.find('@') + 1)));
    const auto host = Destination::parse(url.authority, 443);
    if (!host || host->host.address() || url.has_login || url.rest.size() > 1 ||
        (!url.scheme.empty() && url.scheme != "https")) {
        throw Error(fmt::format("write {}@HOST with the name of a host that serves HTTPS, and no path",
                                printable(without_host(preset))));
    }
    return *host;
}

std::string url_authority(const Destination& host) {
    return host.port == 443 ? host.host.text() : host.text();
}

void fill_in_host(YamlNode& node, const Destination& host) {
    boost::replace_all(node.text, "{host}", url_authority(host));
    boost::replace_all(node.text, "{name}", host.host.text());
    for (auto& item : node.items) fill_in_host(item, host);
}

}  // namespace

std::string_view without_host(std::string_view preset) {
    return preset.substr(0, preset.find('@'));
}

std::string registry_of_preset(std::string_view preset) {
    const auto url = PastedUrl::split(trimmed(preset.substr(preset.find('@') + 1)));
    const bool is_plain = url.scheme == "http";
    const std::uint16_t usual_port = is_plain ? 80 : 443;
    const auto host = Destination::parse(url.authority, usual_port);
    const std::string path(url.rest.substr(0, url.rest.find_last_not_of('/') + 1));
    // The path goes into rules, and into advice that people paste into a shell.
    if (!host || url.has_login || (!is_plain && !url.scheme.empty() && url.scheme != "https") ||
        !RE2::FullMatch(path, RE2(R"((?:/\.?[\w@%+~-][\w@%+~.-]*)*)", RE2::Latin1))) {
        throw Error(fmt::format("write {}@HOST with one host, and no login, wildcard or query",
                                printable(without_host(preset))));
    }
    auto authority = host->text();
    if (host->port == usual_port) authority.erase(authority.rfind(':'));
    return (is_plain ? "http://" : "https://") + authority + path;
}

std::string canonical_preset_name(std::string_view preset) {
    auto name = lowered(without_host(preset));
    if (name.size() == preset.size()) return name;
    return name + '@' + boost::replace_first_copy(registry_of_preset(preset), "https://", "");
}

YamlNode part_for_host(YamlNode root, std::string_view preset) {
    if (without_host(preset) == preset) return root;
    YamlNode part;
    bool takes_registry = false;
    read_entries(root, [&](const YamlNode& key, const YamlNode& value) {
        if (key.text == "self_hosted") part = value;
        if (key.text == "each_registry") takes_registry = true;
    });
    if (part.items.empty() && takes_registry) return root;
    if (part.items.empty()) throw Error(fmt::format("the preset {} takes no @HOST", printable(without_host(preset))));
    fill_in_host(part, host_of_preset(preset));
    return part;
}

}  // namespace postern::policy
