#include "policy/shell/word_reader.hpp"

#include <algorithm>

#include "base/limits.hpp"

namespace postern::policy {
namespace {

using Form = ShellWord::Form;

void add_letter(ShellWord& word, char letter) {
    if (word.form == Form::literal) word.text += letter;
}

void add_expansion(ShellWord& word, Form form) {
    word.form = std::max(word.form, form);
}

}  // namespace

std::size_t variable_name_size(std::string_view text) {
    return std::min(text.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"),
                    text.size());
}

bool WordReader::at_word() const {
    return !at_end() && (!next_is_among(" \t\n;&|()<>") || rest().starts_with("<(") || rest().starts_with(">("));
}

bool WordReader::take(std::string_view text) {
    if (!rest().starts_with(text)) return false;
    at_ += text.size();
    return true;
}

char WordReader::take_letter() {
    if (at_end()) throw UnreadableLine();
    return line_[at_++];
}

void WordReader::skip_blanks() {
    while (take(" ") || take("\t") || take("\\\n")) continue;
    if (next_is_among("#")) skip(std::min(rest().find('\n'), rest().size()));
}

ShellWord WordReader::read_word() {
    if (!at_word()) throw UnreadableLine();
    ShellWord word{.start = at_};
    while (at_word()) {
        const char letter = take_letter();
        if (letter == '\'') {
            for (char inner = take_letter(); inner != '\''; inner = take_letter()) add_letter(word, inner);
        } else if (letter == '"') {
            read_double_quoted(word);
        } else {
            read_unquoted(word, letter);
        }
    }
    word.end = at_;
    return word;
}

void WordReader::read_unquoted(ShellWord& word, char letter) {
    if (letter == '\\') {
        if (!take("\n")) add_letter(word, take_letter());
    } else if (letter == '$') {
        read_dollar(word, false);
    } else if (letter == '`') {
        skip_escaped_until('`');
        add_expansion(word, Form::anything);
    } else if (letter == '<' || letter == '>') {
        skip(1);
        may_run_code_ = true;
        read_substitution_();
        add_expansion(word, Form::one);
    } else if (letter == '*' || letter == '?' || letter == '[' || letter == '{') {
        add_expansion(word, Form::several);
    } else if (letter == '~' && (word.text.empty() || word.text.ends_with('=') || word.text.ends_with(':'))) {
        add_expansion(word, Form::one);
    } else {
        add_letter(word, letter);
    }
}

void WordReader::read_double_quoted(ShellWord& word) {
    for (char letter = take_letter(); letter != '"'; letter = take_letter()) {
        if (letter == '$') {
            read_dollar(word, true);
        } else if (letter == '`') {
            skip_escaped_until('`');
            add_expansion(word, Form::one);
        } else if (letter != '\\' || !take("\n")) {
            add_letter(word, letter == '\\' && next_is_among("$`\"\\") ? take_letter() : letter);
        }
    }
}

void WordReader::read_dollar(ShellWord& word, bool quoted) {
    const auto start = at_;
    if (rest().starts_with("\\\n") || next_is_among("[") || ++depth_ > limits::shell_nesting) throw UnreadableLine();
    if (const auto size = variable_name_size(rest()); size > 0) {
        skip(size);
        may_run_code_ = may_run_code_ || next_is_among("[");  // a subscript in zsh
    } else if (take("((")) {
        skip_arithmetic();
    } else if (take("(")) {
        may_run_code_ = true;
        read_substitution_();
    } else if (take("{")) {
        skip_braced();
    } else if (!quoted && take("'")) {
        skip_escaped_until('\'');
        if (line_.substr(start, at_ - start - 1).find('\'', 1) != std::string_view::npos)
            throw UnreadableLine();  // dash ends the quotation at \'
    } else {
        may_run_code_ = true;
        if (next_is_among("@*#?-$!")) skip(1);
    }
    --depth_;
    const bool is_list = line_.substr(start, at_ - start).find('@') != std::string_view::npos;
    add_expansion(word, quoted && !is_list ? Form::one : Form::anything);
}

// Shells differ on quotes and braces in here.
void WordReader::skip_braced() {
    const auto size = variable_name_size(rest());
    skip(size);
    if (size > 0 && take("}")) return;
    may_run_code_ = true;
    if (size == 0 && next_is_among(" \t\n|")) throw UnreadableLine();
    ShellWord ignored;
    for (char letter = take_letter(); letter != '}'; letter = take_letter()) {
        if (letter == '\'' || letter == '`' || letter == '{') throw UnreadableLine();
        if (letter == '\\') take_letter();
        if (letter == '"') read_double_quoted(ignored);
        if (letter == '$') read_dollar(ignored, true);
    }
}

void WordReader::skip_arithmetic() {
    may_run_code_ = true;
    ShellWord ignored;
    for (std::size_t open = 0; open > 0 || !take("))");) {
        if (next_is_among("'\"`\\#\n") || (open == 0 && next_is_among(")"))) throw UnreadableLine();
        const char letter = take_letter();
        if (letter == '$') read_dollar(ignored, true);
        if (letter == '(') ++open;
        if (letter == ')') --open;
    }
}

void WordReader::skip_escaped_until(char closing) {
    may_run_code_ = true;
    for (char letter = take_letter(); letter != closing; letter = take_letter())
        if (letter == '\\') take_letter();
}

}  // namespace postern::policy
