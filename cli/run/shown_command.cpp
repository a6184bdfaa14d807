#include "cli/run/shown_command.hpp"

#include <algorithm>
#include <cctype>

#include "launcher/token_free.hpp"

namespace postern {
namespace {

// A shorter value is more likely a setting than a credential.
constexpr std::size_t shortest_credential = 12;

// None of these can start another command in a shell, so no part of a script can hide among them.
bool is_token_letter(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) ||
           std::string_view("!%*+,-./:=@^_~").find(letter) != std::string_view::npos;
}

bool is_token(std::string_view value) {
    const bool is_path = value.starts_with('/') || value.starts_with('~') || value.starts_with('.');
    return value.size() >= shortest_credential && !is_path && std::ranges::all_of(value, is_token_letter);
}

void replace_each(std::string& word, const std::string& value, const std::string& label) {
    for (auto at = word.find(value); at != std::string::npos; at = word.find(value, at + label.size())) {
        word.replace(at, value.size(), label);
    }
}

std::string without_url_logins(std::string_view word) {
    std::string shown;
    for (auto login = find_url_login(word); !login.empty(); login = find_url_login(word)) {
        const auto start = login.data() - word.data();
        shown.append(word.substr(0, start)).append(std::ranges::all_of(login, is_token_letter) ? "[login]@" : login);
        word.remove_prefix(start + login.size());
    }
    return shown.append(word);
}

}  // namespace

std::vector<std::string> without_credentials(std::vector<std::string> command, const Environment& environment) {
    for (const auto& [name, value] : environment) {
        if (!is_token(value) || !looks_like_credential(name, value)) continue;
        for (auto& word : command) replace_each(word, value, "[value of " + name + "]");
    }
    for (auto& word : command) word = without_url_logins(word);
    return command;
}

}  // namespace postern
