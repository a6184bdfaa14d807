#include "secrets/formats/shell.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "base/text.hpp"
#include "secrets/formats/scanning.hpp"

namespace postern::secrets {
namespace {

// A command's name may follow these.
constexpr auto leading_keywords = std::to_array<std::string_view>(
    {"if", "then", "elif", "else", "do", "and", "or", "not", "begin", "builtin", "command", "{", "!"});

bool is_variable_letter(char letter) {
    return (to_lower(letter) >= 'a' && to_lower(letter) <= 'z') || (letter >= '0' && letter <= '9') || letter == '_';
}

std::string_view leading_variable(std::string_view text) {
    return {text.begin(), std::ranges::find_if_not(text, is_variable_letter)};
}

// Knows where words, quotes and substitutions end, and nothing of the grammar above them.
class ShellReader {
public:
    ShellReader(std::string_view text, Shell shell) : text_(text), is_fish_(shell == Shell::fish) {}

    Settings read() {
        read_commands(false);
        return std::move(settings_);
    }

    std::vector<WordPart> parts() {
        std::vector<WordPart> parts;
        read_word(&parts, "");
        return parts;
    }

private:
    using Parts = std::vector<WordPart>*;  // null if they are not wanted

    bool is_at(std::string_view start) const { return text_.substr(at_).starts_with(start); }
    void advance(std::size_t count) { at_ = std::min(at_ + count, text_.size()); }
    std::string_view since(std::size_t start) const { return text_.substr(start, at_ - start); }

    void note(Parts parts, std::size_t start, bool is_literal) const {
        if (parts && at_ > start) parts->push_back({since(start), is_literal});
    }

    // To the end of the text, or to the ")" of a substitution.
    void read_commands(bool is_nested) {
        check_depth(++depth_);
        std::vector<std::string_view> words;
        for (std::size_t open = 0; at_ < text_.size();) {
            const char letter = text_[at_];
            if (std::string_view("\n;&|()").find(letter) == std::string_view::npos || (is_fish_ && letter == '(')) {
                read_within_command(words);
                continue;
            }
            end_command(std::exchange(words, {}));
            advance(1);
            if (letter == '\n') skip_here_documents();
            if (letter == '(') ++open;
            if (letter == ')' && open == 0 && is_nested) break;
            if (letter == ')' && open > 0) --open;
        }
        end_command(words);
        --depth_;
    }

    void read_within_command(std::vector<std::string_view>& words) {
        const char letter = text_[at_];
        if (letter == '#') {
            at_ = std::min(text_.find('\n', at_), text_.size());
        } else if (is_at("<<") && !is_fish_) {
            start_here_document();
        } else if (std::string_view(" \t\r<>").find(letter) != std::string_view::npos || is_at("\\\n")) {
            advance(letter == '\\' ? 2 : 1);
        } else {
            words.push_back(read_word(nullptr, word_ends()));
            read_assignment(words.back());
        }
    }

    std::string_view word_ends() const { return is_fish_ ? " \t\r\n;&|<>)" : " \t\r\n;&|<>()"; }

    void start_here_document() {
        const bool is_string = is_at("<<<");
        advance(is_string || is_at("<<-") ? 3 : 2);
        if (is_string) return;
        const auto word = text_.substr(std::min(text_.find_first_not_of(" \t\"'\\", at_), text_.size()));
        const auto end = leading_variable(word);
        if (!end.empty() && end.front() > '9') here_ends_.push_back(end);  // a digit is a shift's
    }

    void skip_here_documents() {
        for (const auto end : std::exchange(here_ends_, {})) {
            for (std::string_view line; line != end;) {
                if (at_ == text_.size()) throw Error("a here-document has no end");
                const auto size = text_.substr(at_).find('\n');
                line = trimmed(text_.substr(at_, size));
                advance(std::min(size, text_.size()) + 1);
            }
        }
    }

    std::string_view read_word(Parts parts, std::string_view ends) {
        const auto start = at_;
        auto literal = at_;
        while (at_ < text_.size()) {
            const char letter = text_[at_];
            if (is_variable_letter(letter)) {
                ++at_;
            } else if (ends.find(letter) != std::string_view::npos) {
                break;
            } else if (letter == '"' || letter == '\'' || starts_expansion(false)) {
                note(parts, literal, true);
                read_quoted_or_expansion(parts);
                literal = at_;
            } else {
                advance(letter == '\\' ? 2 : 1);
            }
        }
        note(parts, literal, true);
        return since(start);
    }

    bool starts_expansion(bool is_quoted) const {
        const char letter = text_[at_];
        if (is_fish_ ? letter == '(' && !is_quoted : letter == '`') return true;
        if (letter != '$' || at_ + 1 == text_.size()) return false;
        const char next = text_[at_ + 1];
        return is_variable_letter(next) || next == '{' || next == '(' || (next == '\'' && !is_quoted && !is_fish_) ||
               std::string_view("#?@*$!").find(next) != std::string_view::npos;
    }

    void read_quoted_or_expansion(Parts parts) {
        check_depth(++depth_);
        if (is_at("\"")) {
            read_double_quoted(parts);
        } else if (is_at("'") || is_at("$'")) {
            const bool has_escapes = is_fish_ || is_at("$");
            advance(is_at("$") ? 2 : 1);
            const auto start = at_;
            skip_to_closing("'", has_escapes);
            note(parts, start, true);
            advance(1);
        } else {
            read_expansion(parts);
        }
        --depth_;
    }

    void skip_to_closing(std::string_view quote, bool has_escapes) {
        const auto end = find_closing(text_.substr(at_), quote, has_escapes);
        if (end == std::string_view::npos) throw Error("a quote is not closed");
        advance(end);
    }

    void read_double_quoted(Parts parts) {
        advance(1);
        auto literal = at_;
        while (!is_at("\"")) {
            if (at_ == text_.size()) throw Error("a quote is not closed");
            if (starts_expansion(true)) {
                note(parts, literal, true);
                read_quoted_or_expansion(parts);
                literal = at_;
            } else {
                advance(is_at("\\") ? 2 : 1);
            }
        }
        note(parts, literal, true);
        advance(1);
    }

    void read_expansion(Parts parts) {
        const auto start = at_;
        if (is_at("$((")) {
            skip_arithmetic();
        } else if (is_at("$(") || is_at("(")) {
            advance(is_at("$") ? 2 : 1);
            read_commands(true);
        } else if (is_at("`")) {
            advance(1);
            skip_to_closing("`", true);
            advance(1);
        } else if (is_at("${")) {
            read_braces();
        } else {
            advance(1 + std::max<std::size_t>(leading_variable(text_.substr(at_ + 1)).size(), 1));
        }
        note(parts, start, false);
    }

    void skip_arithmetic() {
        advance(2);
        for (int open = 1; open > 0 && at_ < text_.size(); ++at_) open += int{is_at("(")} - int{is_at(")")};
    }

    // The default in ${NAME:-VALUE} is as good as an assignment.
    void read_braces() {
        advance(2);
        const auto name = leading_variable(text_.substr(at_));
        advance(name.size() + (text_.substr(at_ + name.size()).starts_with(':') ? 1 : 0));
        const bool has_default = !name.empty() && (is_at("-") || is_at("="));
        if (has_default) advance(1);
        const auto value = read_word(nullptr, "}");
        if (has_default) settings_.push_back({name, value});
        advance(1);
    }

    void read_assignment(std::string_view word) {
        const auto name = leading_variable(word);
        auto rest = word.substr(name.size());
        if (rest.starts_with('[') && rest.find("]=") != std::string_view::npos) rest.remove_prefix(rest.find("]=") + 1);
        if (rest.starts_with('+')) rest.remove_prefix(1);
        if (name.empty() || !rest.starts_with('=')) return;
        if (rest.size() > 1 || !is_at("(")) {
            settings_.push_back({name, rest.substr(1)});
            return;
        }
        check_depth(++depth_);
        std::vector<std::string_view> items;
        advance(1);
        for (int open = 1; open > 0 && at_ < text_.size();) {
            open += int{is_at("(")} - int{is_at(")")};
            if (std::string_view("\n;&|()").find(text_[at_]) == std::string_view::npos) {
                read_within_command(items);
            } else {
                advance(1);
            }
        }
        for (const auto item : items) settings_.push_back({name, item});
        --depth_;
    }

    void end_command(std::span<const std::string_view> words) {
        while (!words.empty() && std::ranges::count(leading_keywords, words.front()) > 0) words = words.subspan(1);
        // In zsh's `for NAME (ITEM...)`, the items look like the next command.
        if (const auto name = std::exchange(short_loop_, {}); !name.empty())
            for (const auto item : words) settings_.push_back({name, item, {}, Setting::Role::loop_item});
        if (words.size() < 2) return;
        if (words.size() == 2 && words[0] == "for" && is_at("(")) short_loop_ = words[1];
        const auto command = words.front();
        words = words.subspan(1);
        // People write functions such as source_if_exists.
        if (command == "." || command == "\\." || command == "include" || command.find("source") < command.find('=')) {
            settings_.push_back({.value = words.front(), .role = Setting::Role::sourced_file});
        } else if (command == "for" && words.size() > 2) {
            for (const auto item : words.subspan(2))
                settings_.push_back({words[0], item, {}, Setting::Role::loop_item});
        } else if (command == "setenv" || (is_fish_ && command == "set")) {
            while (words.size() > 1 && words.front().starts_with('-')) words = words.subspan(1);
            for (const auto value : words.subspan(1)) settings_.push_back({words.front(), value});
        }
    }

    std::string_view text_;
    bool is_fish_;
    std::size_t at_ = 0;
    std::size_t depth_ = 0;
    std::vector<std::string_view> here_ends_;
    std::string_view short_loop_;
    Settings settings_;
};

}  // namespace

Settings read_shell(std::string_view text, Shell shell) {
    return ShellReader(text, shell).read();
}

std::vector<WordPart> parts_of_word(std::string_view word, Shell shell) {
    return ShellReader(word, shell).parts();
}

}  // namespace postern::secrets
