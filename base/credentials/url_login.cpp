#include "base/credentials/url_login.hpp"

namespace postern {
namespace {

// `rest` is what follows the scheme. The last "@" counts, as people leave one in a password unescaped.
std::string_view login_at_start(std::string_view rest, std::string_view authority_ends) {
    return rest.substr(0, rest.substr(0, rest.find_first_of(authority_ends)).rfind('@') + 1);
}

// As in postgres://app:pa/ss@db. What follows the colon is no port, so the slash is the password's.
bool has_slash_in_password(std::string_view rest) {
    const auto authority = rest.substr(0, rest.find_first_of("/ \t\r\n\""));
    const auto colon = authority.find(':');
    return colon != std::string_view::npos && authority.find_first_of("@[${") == std::string_view::npos &&
           authority.find_first_not_of("0123456789", colon + 1) != std::string_view::npos;
}

}  // namespace

std::string replace_url_login(std::string_view url, std::string_view replacement) {
    const auto scheme_end = url.find("://");
    const auto start = scheme_end == std::string_view::npos ? 0 : scheme_end + 3;
    const auto login = login_at_start(url.substr(start), "/");
    return std::string(url).replace(start, login.size(), login.empty() ? "" : replacement);
}

std::vector<std::string_view> find_url_logins(std::string_view text) {
    constexpr std::size_t shortest_bare_token = 20;
    constexpr std::size_t longest_login = 4096;
    std::vector<std::string_view> logins;
    for (auto at = text.find(':'); at != std::string_view::npos; at = text.find(':', at + 1)) {
        constexpr std::string_view in_json = R"(:\/\/)";
        auto rest = text.substr(at, longest_login);
        if (!rest.starts_with("://") && !rest.starts_with(in_json)) continue;
        rest.remove_prefix(rest.starts_with(in_json) ? in_json.size() : 3);
        const auto login = has_slash_in_password(rest)
                               ? rest.substr(0, login_at_start(rest, " \t\r\n\",;").find('@') + 1)
                               : login_at_start(rest, "/ \t\r\n\"");
        const auto colon = login.find(':');
        const bool has_password = colon != std::string_view::npos && colon + 2 < login.size();
        if (has_password || login.size() > shortest_bare_token) logins.push_back(login);
    }
    return logins;
}

}  // namespace postern
