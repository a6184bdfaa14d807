#include "run/tool_proxies.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "base/byte_order_mark.hpp"
#include "base/error.hpp"
#include "base/paths/path_resolver.hpp"
#include "base/text.hpp"

namespace postern::run {

namespace {

// In lower case, and with letters and dots only. "https" is a key of conda's proxy_servers.
constexpr std::array<std::string_view, 6> proxy_keys{"proxy", "httpproxy", "httpsproxy", "http.proxy", "http", "https"};

std::pair<std::string, std::string_view> key_and_value(std::string_view line) {
    const auto end = std::min(line.find_first_of("=: \t"), line.size());
    auto key = lowered(line.substr(0, end));
    std::erase_if(key, [](char letter) { return letter == '-' || letter == '_' || letter == '"'; });
    line.remove_prefix(std::min(line.find_first_not_of("=: \t\"'", end), line.size()));
    return {key, line.substr(0, line.find_first_of(" \t\"'"))};
}

// A word such as "false" is no proxy, and a tool complains itself of a URL that it cannot use.
std::optional<proxy::ParentProxy> proxy_if_valid(std::string_view url) try {
    return url.find(':') == std::string_view::npos ? std::nullopt : std::optional(proxy::ParentProxy::parse(url));
} catch (const Error&) {
    return std::nullopt;
}

std::string settings_if_readable(const std::string& path) try {
    return read_settings_file(path).value_or("");
} catch (const Error&) {
    return {};
}

}  // namespace

std::vector<proxy::ParentProxy> proxies_in_settings(std::string_view text) {
    std::vector<proxy::ParentProxy> proxies;
    std::map<std::string, std::string_view> java;
    for (const auto line : split_list(without_byte_order_mark(text), '\n')) {
        const auto [key, value] = key_and_value(line);
        if (key.starts_with("systemprop.")) java[key] = value;
        if (std::ranges::find(proxy_keys, key) == proxy_keys.end()) continue;
        if (auto found = proxy_if_valid(value)) proxies.push_back(std::move(*found));
    }
    for (const std::string start : {"systemprop.https.proxy", "systemprop.http.proxy"}) {
        if (java[start + "host"].empty()) continue;
        auto found = proxy_if_valid(fmt::format("{}:{}", java[start + "host"], java[start + "port"]));
        if (!found) continue;
        if (const auto user = java[start + "user"]; !user.empty())
            found->login = fmt::format("{}:{}", user, java[start + "password"]);
        proxies.push_back(std::move(*found));
    }
    return proxies;
}

std::vector<proxy::ParentProxy> tool_proxies(const std::filesystem::path& home, const WritablePlaces& places) {
    std::vector<proxy::ParentProxy> proxies;
    for (const auto line : split_list(tool_proxy_files().front().content, '\n')) {
        if (line.starts_with('#')) continue;
        const auto path = line.starts_with("~/") ? home / line.substr(2) : std::filesystem::path(line);
        auto found = proxies_in_settings(settings_if_readable(path));
        if (!found.empty() && !places.reach(path)) std::ranges::move(found, std::back_inserter(proxies));
    }
    return proxies;
}

}  // namespace postern::run
