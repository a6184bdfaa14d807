#include "base/process/environment.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "base/token_free.hpp"

namespace postern {
namespace {

constexpr auto credential_words = std::to_array<std::string_view>({"key", "pass", "pat", "secrets", "passwords"});

// These count at the end of a longer word too, as in PGPASSWORD.
constexpr auto credential_endings = std::to_array<std::string_view>(
    {"token", "secret", "password", "passwd", "passphrase", "apikey", "accesskey", "privatekey", "secretkey"});

// Whole names, or their ends, that the words above miss.
constexpr auto credential_names =
    std::to_array<std::string_view>({"mysql_pwd", "sshpass", "rediscli_auth", "docker_auth_config", "composer_auth",
                                     "__auth", ":_auth", "postern_grant"});

// As a name's last word. They also name paths and switches, so the value has a say.
constexpr auto doubtful_words =
    std::to_array<std::string_view>({"keys", "tokens", "auth", "creds", "credential", "credentials"});
constexpr std::size_t shortest_doubtful_value = 8;

bool is_lower_letter(char letter) {
    return letter >= 'a' && letter <= 'z';
}

bool is_ascii_letter(char letter) {
    return is_lower_letter(to_lower(letter));
}

// Runs of letters, in lower case. With `at_humps`, authToken is two words.
std::vector<std::string> words_of_name(std::string_view name, bool at_humps) {
    std::vector<std::string> words;
    char previous = '_';
    for (const char letter : name) {
        const bool hump = at_humps && is_lower_letter(previous) && !is_lower_letter(letter);
        if (is_ascii_letter(letter)) {
            if (!is_ascii_letter(previous) || hump) words.emplace_back();
            words.back() += to_lower(letter);
        }
        previous = letter;
    }
    return words;
}

bool is_credential_word(std::string_view word) {
    return std::ranges::find(credential_words, word) != credential_words.end() ||
           std::ranges::any_of(credential_endings, [&](auto ending) { return word.ends_with(ending); });
}

// As in jdbc:postgresql://db/app?password=word and Host=db;Password=word.
bool has_password_parameter(std::string_view value) {
    constexpr std::string_view parameter = "password=";
    const auto text = lowered(value);
    for (auto at = text.find(parameter, 1); at != std::string::npos; at = text.find(parameter, at + 1))
        if (std::string_view("?&; ").find(text[at - 1]) != std::string::npos && at + parameter.size() < text.size())
            return true;
    return false;
}

}  // namespace

Environment current_environment() {
    Environment environment;
    for (char** entry = environ; entry && *entry; ++entry) {
        const std::string_view text = *entry;
        if (const auto equals = text.find('='); equals != std::string_view::npos)
            environment.emplace(text.substr(0, equals), text.substr(equals + 1));
    }
    return environment;
}

bool looks_like_credential(std::string_view name, std::string_view value) {
    if (!find_url_login(value).empty() || has_password_parameter(value)) return true;
    if (name.starts_with("GIT_CONFIG_KEY_")) return false;  // holds a setting's name, and git fails without it
    const auto words = words_of_name(name, true);
    if (!words.empty() && std::ranges::find(doubtful_words, words.back()) != doubtful_words.end() &&
        value.size() >= shortest_doubtful_value && !value.starts_with('/'))
        return true;
    const auto lower = lowered(name);
    return std::ranges::any_of(credential_names, [&](auto known) { return lower.ends_with(known); }) ||
           std::ranges::any_of(words, is_credential_word) ||
           std::ranges::any_of(words_of_name(name, false), is_credential_word);
}

std::vector<std::string> withhold_credentials(Environment& environment, const std::vector<std::string>& pass) {
    std::vector<std::string> withheld;
    for (const auto& [name, value] : environment)
        if (looks_like_credential(name, value) && std::ranges::find(pass, name) == pass.end()) withheld.push_back(name);
    for (const auto& name : withheld) environment.erase(name);
    return withheld;
}

}  // namespace postern
