#include "run/shown_command.hpp"

#include <algorithm>
#include <cctype>
#include <optional>

#include "base/abridged.hpp"
#include "base/credentials/credentials.hpp"
#include "base/credentials/url_login.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace postern::run {
namespace {

// A shorter value is more likely a setting than a credential.
constexpr std::size_t shortest_credential = 12;

// None of these can start another command in a shell, so no part of a script can hide among them.
bool is_token_letter(char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) ||
           std::string_view("!%*+,-./:=@^_~").find(letter) != std::string_view::npos;
}

bool is_token(std::string_view value, std::size_t shortest = shortest_credential) {
    const bool is_path = value.starts_with('/') || value.starts_with('~') || value.starts_with('.');
    return value.size() >= shortest && !is_path && std::ranges::all_of(value, is_token_letter);
}

void replace_each(std::string& word, const std::string& value, const std::string& label) {
    for (auto at = word.find(value); at != std::string::npos; at = word.find(value, at + label.size())) {
        word.replace(at, value.size(), label);
    }
}

// Where in `text` a credential starts, going by its own label or by the text before it.
std::optional<std::size_t> credential_start(std::string_view before, std::string_view text) {
    constexpr std::size_t shortest = 6;
    const auto is_value = [](std::string_view value) { return is_token(value, shortest) && !value.starts_with('-'); };
    const auto colon = text.find(':');
    if ((before == "-u" || before == "--user" || before == "--proxy-user") && colon != std::string_view::npos) {
        return is_value(text.substr(colon + 1)) ? std::optional(colon + 1) : std::nullopt;
    }
    if (!leading_scheme(std::string(text) + ' ').empty()) return std::nullopt;
    const bool follows_name =
        (before.starts_with("--") || before.ends_with(':')) && before.find('=') == std::string_view::npos;
    const bool follows_scheme = equals_ignoring_case(before, "bearer") || before == "Basic" || before == "token";
    if (is_value(text) && (follows_scheme || (follows_name && is_credential_name(before)))) return 0;
    const auto at = text.find_first_of("=:");
    if (at < text.find('/') && is_credential_name(text.substr(0, at)) && is_value(text.substr(at + 1))) return at + 1;
    return std::nullopt;
}

void remove_queries(std::string& word) {
    constexpr std::string_view label = "[query]";
    for (auto at = word.find("://"); at != std::string::npos; at = word.find("://", at + 1)) {
        const auto end = std::min(word.find_first_of(" \t\n'\"", at), word.size());
        const auto mark = std::string_view(word).substr(0, end).find('?', at);
        if (mark != std::string_view::npos) word.replace(mark + 1, end - mark - 1, label);
        at = mark == std::string_view::npos ? end : mark;
    }
}

// Cutting comes last: half a secret would not be recognised.
void make_showable(ProcessInfo::Words& words, const Redact& redact, const Environment& environment, std::size_t room) {
    for (auto& word : words) word = redact(word);
    auto whole = without_labelled_credentials(without_credentials(std::move(words), environment));
    words.clear();
    for (auto& word : whole) {
        remove_queries(word);
        words.push_back(abridged(word, room));
        if (word.size() > room) break;
        room -= std::min(room, word.size() + 1);
        if (room == 0 && word.empty()) break;
    }
}

}  // namespace

std::vector<std::string> without_credentials(std::vector<std::string> command, const Environment& environment) {
    for (const auto& [name, value] : environment) {
        if (!is_token(value) || !looks_like_credential(name, value)) continue;
        for (auto& word : command) replace_each(word, value, "[value of " + name + "]");
    }
    for (auto& word : command) {
        const std::string whole = word;
        for (const auto login : find_url_logins(whole))
            if (std::ranges::all_of(login, is_token_letter))
                replace_each(word, "//" + std::string(login), "//[login]@");
    }
    return command;
}

std::vector<std::string> without_labelled_credentials(std::vector<std::string> command) {
    std::string before;
    for (auto& word : command) {
        std::string shown;
        for (auto at = word.begin(); at != word.end();) {
            const auto start = std::find_if(at, word.end(), is_token_letter);
            const std::string_view gap(at, start);
            at = std::find_if_not(start, word.end(), is_token_letter);
            const std::string_view text(start, at);
            if (gap.find_first_not_of(" '\"") != std::string_view::npos) before.clear();
            const auto hidden = credential_start(before, text);
            shown.append(gap).append(text.substr(0, hidden.value_or(text.size()))).append(hidden ? "[credential]" : "");
            before = text;
        }
        word = std::move(shown);
    }
    return command;
}

ProcessInfo shown_process(ProcessInfo process, const Redact& redact) {
    const auto environment = current_environment();
    make_showable(process.command, redact, environment, limits::process_command_bytes);
    for (auto& parent : process.parents) make_showable(parent, redact, environment, limits::process_text_bytes);
    process.cwd = abridged(redact(process.cwd), limits::process_text_bytes);
    return process;
}

}  // namespace postern::run
