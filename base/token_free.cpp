#include "base/token_free.hpp"

#include <algorithm>
#include <array>

#include "base/credentials/url_login.hpp"
#include "base/text.hpp"

namespace postern {
namespace {

constexpr auto npos = std::string_view::npos;

// How the names of settings that hold a credential end.
constexpr auto token_settings = std::to_array<std::string_view>(
    {"token", "password", "passphrase", "secret", "_auth", "authident", "key", "authorization"});

// git's user.signingKey names a key, and Gradle's signingKey holds one.
constexpr std::size_t longest_key_name = 200;

bool is_variable_reference(std::string_view value) {
    const auto start = value.find_first_not_of("\"'");
    if (start == npos) return false;
    value = value.substr(start, value.find_last_not_of("\"'") + 1 - start);
    if (!value.starts_with("${") || !value.ends_with('}')) return false;
    return std::ranges::all_of(lowered(value.substr(2, value.size() - 3)), [](char letter) {
        return (letter >= 'a' && letter <= 'z') || (letter >= '0' && letter <= '9') || letter == '_' || letter == '.' ||
               letter == '?';
    });
}

// As in git's `helper = !f() { echo password=$GH_TOKEN; }; f`.
bool is_shell_expansion(std::string_view value) {
    value.remove_prefix(std::min(value.find_first_not_of("\\\""), value.size()));
    const auto word = value.substr(0, value.find_first_of("\\\"'; "));
    return word.starts_with("$(") || (word.size() > 1 && word.starts_with('$') &&
                                      word.find_first_not_of("${}_ABCDEFGHIJKLMNOPQRSTUVWXYZ") == npos);
}

// In `name = Mickey Mouse`, what precedes the space is part of a value. In `helper = tool --token WORD` it is a name.
bool ends_inside_value(std::string_view start) {
    return start.find('=') != npos && !start.substr(start.find_last_of("= \t") + 1).starts_with('-');
}

// The value that follows a name which ends at `end`, in INI, TOML, YAML or yarn's `"name" "value"`.
std::string_view value_after_name(std::string_view line, std::size_t end) {
    auto rest = line.substr(end);
    const bool quoted = rest.starts_with('"') || rest.starts_with('\'');
    if (quoted) rest.remove_prefix(1);
    if (rest.starts_with("[]")) rest.remove_prefix(2);
    const auto after = trimmed(rest);
    if (after.starts_with('=')) return trimmed(after.substr(1));
    if (after.starts_with(": ") || after.starts_with(":\"")) return trimmed(after.substr(1));
    const bool spaced = (rest.starts_with(' ') || rest.starts_with('\t')) && !ends_inside_value(line.substr(0, end));
    return spaced && (quoted || after.find_first_of(" \t") == npos) ? after : std::string_view{};
}

// As in git's `singleKey = true` and `sslKey = ~/client.pem`.
bool is_switch_or_file(std::string_view value) {
    const bool is_path =
        value.starts_with("~/") || (value.starts_with('/') && (value.ends_with(".pem") || value.ends_with(".key")));
    return is_path || value == "true" || value == "false";
}

// Comments count too: people keep old tokens in them.
bool holds_token(std::string_view line) {
    const auto lower = lowered(line);
    for (const auto name : token_settings) {
        for (auto at = lower.find(name); at != npos; at = lower.find(name, at + 1)) {
            const auto value = value_after_name(line, at + name.size());
            const bool names_a_key = std::string_view(lower).substr(0, at + name.size()).ends_with("signingkey") &&
                                     value.size() < longest_key_name;
            if (!value.empty() && !is_variable_reference(value) && !is_shell_expansion(value) && !names_a_key &&
                !is_switch_or_file(value))
                return true;
        }
    }
    return false;
}

std::string without_url_logins(std::string_view line) {
    std::string kept;
    for (const auto login : find_url_logins(line)) {
        const auto start = static_cast<std::size_t>(login.data() - line.data());
        const auto password = login.substr(login.find(':') + 1);
        kept += line.substr(0, start);
        if (is_variable_reference(password.substr(0, password.size() - 1))) kept += login;
        line.remove_prefix(start + login.size());
    }
    return kept += line;
}

// Emptied and not dropped, as the rest of an XML document may share the line.
std::string with_empty_elements(std::string line) {
    for (const std::string_view tag : {"<password>", "<passphrase>"}) {
        for (auto at = line.find(tag); at != npos; at = line.find(tag, at + 1)) {
            const auto start = at + tag.size();
            const auto size = std::min(line.find("</", start), line.find_first_of("\r\n", start)) - start;
            if (!is_variable_reference(std::string_view(line).substr(start, size))) line.erase(start, size);
        }
    }
    return line;
}

}  // namespace

std::string without_tokens(std::string_view settings) {
    std::string kept;
    while (!settings.empty()) {
        const auto line = settings.substr(0, std::min(settings.find_first_of("\r\n"), settings.size() - 1) + 1);
        settings.remove_prefix(line.size());
        if (const auto cleaned = with_empty_elements(without_url_logins(line)); !holds_token(cleaned)) kept += cleaned;
    }
    return kept;
}

}  // namespace postern
