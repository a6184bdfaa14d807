#include "launcher/plan/git_config.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace postern::launcher {
namespace {

constexpr std::string_view git_blanks = " \t\r";

std::string_view take_until(std::string_view& text, std::string_view stops) {
    const auto taken = text.substr(0, text.find_first_of(stops));
    text.remove_prefix(taken.size());
    return taken;
}

char take_letter(std::string_view& text) {
    if (text.starts_with("\r\n")) text.remove_prefix(1);
    if (text.empty()) return '\n';
    const char letter = text.front();
    text.remove_prefix(1);
    return letter;
}

// From after the "[" to after the "]", which a quoted subsection may hold too.
std::string take_section(std::string_view& text) {
    auto section = lowered(take_until(text, " \t.]\n"));
    bool quoted = false;
    for (char letter = take_letter(text); letter != '\n' && (quoted || letter != ']'); letter = take_letter(text)) {
        if (letter == '"') quoted = !quoted;
        if (letter == '\\') take_letter(text);
    }
    return section;
}

void append_escaped(char letter, std::string& value) {
    constexpr std::string_view names = "ntb";
    constexpr std::string_view meanings = "\n\t\b";
    if (const auto known = names.find(letter); known != std::string_view::npos)
        value += meanings[known];
    else if (letter != '\n')
        value += letter;
}

std::string take_value(std::string_view& text) {
    std::string value;
    std::string blanks;
    bool quoted = false;
    for (char letter = take_letter(text); letter != '\n'; letter = take_letter(text)) {
        if (!quoted && (letter == '#' || letter == ';')) {
            take_until(text, "\n");
        } else if (!quoted && git_blanks.find(letter) != std::string_view::npos) {
            if (!value.empty()) blanks += letter;
        } else {
            value += blanks;
            blanks.clear();
            if (letter == '"')
                quoted = !quoted;
            else if (letter == '\\')
                append_escaped(take_letter(text), value);
            else
                value += letter;
        }
    }
    return value;
}

}  // namespace

std::vector<GitSetting> parse_git_config(std::string_view text) {
    if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
    std::vector<GitSetting> settings;
    std::string section;
    for (;;) {
        text.remove_prefix(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
        if (text.empty()) return settings;
        if (text.starts_with('[')) {
            text.remove_prefix(1);
            section = take_section(text);
            continue;
        }
        const auto key = trimmed(take_until(text, "=#;\n"));
        if (text.starts_with('=')) {
            text.remove_prefix(1);
            settings.push_back({section + '.' + lowered(key), take_value(text)});
        } else {
            take_until(text, "\n");
        }
    }
}

}  // namespace postern::launcher
