#include "policy/pasted_url.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/credentials/url_login.hpp"
#include "base/text.hpp"

namespace postern::policy {
namespace {

constexpr auto usual_ports = std::to_array<std::pair<std::string_view, std::uint16_t>>({{"https", 443},
                                                                                        {"wss", 443},
                                                                                        {"http", 80},
                                                                                        {"ws", 80},
                                                                                        {"ssh", 22},
                                                                                        {"sftp", 22},
                                                                                        {"git", 9418},
                                                                                        {"postgres", 5432},
                                                                                        {"postgresql", 5432},
                                                                                        {"mysql", 3306},
                                                                                        {"redis", 6379},
                                                                                        {"mongodb", 27017}});

}  // namespace

PastedUrl PastedUrl::split(std::string_view text) {
    PastedUrl url;
    if (const auto end = text.find("://"); end != std::string_view::npos && text.find('/') > end) {
        // Package managers write git+https and git+ssh.
        url.scheme = lowered(text.substr(0, end).substr(text.starts_with("git+") ? 4 : 0));
        text.remove_prefix(end + 3);
    }
    url.authority = text.substr(0, text.find_first_of("/?"));
    url.rest = text.substr(url.authority.size());
    url.has_login = url.authority.find('@') != std::string_view::npos;
    url.authority.remove_prefix(url.authority.rfind('@') + 1);
    if (url.scheme.empty() && text.starts_with("git@")) {
        return {"ssh", url.authority.substr(0, url.authority.find(':')), {}, true};
    }
    return url;
}

bool PastedUrl::is_web() const {
    return usual_port() == 443 || usual_port() == 80;
}

std::optional<std::uint16_t> PastedUrl::usual_port() const {
    const auto* const found = std::ranges::find(usual_ports, scheme, [](const auto& entry) { return entry.first; });
    return found == usual_ports.end() ? std::nullopt : std::optional(found->second);
}

std::string shown_without_login(std::string_view text) {
    return printable(replace_url_login(text, "...@"));
}

}  // namespace postern::policy
