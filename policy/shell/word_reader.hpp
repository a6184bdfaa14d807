#pragma once

#include <exception>
#include <functional>
#include <string_view>

#include "policy/shell/shell_line.hpp"

namespace postern::policy {

struct UnreadableLine : std::exception {};

// A place in a shell line, and the reading of one word from there. Throws UnreadableLine.
class WordReader {
public:
    // `read_substitution` is called after "$(" or "<(", and must take all up to and with the ")".
    WordReader(std::string_view line, std::function<void()> read_substitution)
        : line_(line), read_substitution_(std::move(read_substitution)) {}

    std::string_view rest() const { return line_.substr(at_); }
    bool at_end() const { return at_ == line_.size(); }
    bool next_is_among(std::string_view letters) const {
        return !at_end() && letters.find(line_[at_]) != std::string_view::npos;
    }
    bool at_word() const;
    bool take(std::string_view text);
    char take_letter();
    void skip(std::size_t count) { at_ = std::min(at_ + count, line_.size()); }
    void skip_blanks();  // and a comment, up to its line break

    ShellWord read_word();
    std::string_view spelling(const ShellWord& word) const { return line_.substr(word.start, word.end - word.start); }

    // After "((", up to and with the "))".
    void skip_arithmetic();

    // Whether some expansion so far is more than $NAME or ${NAME}.
    bool may_run_code() const { return may_run_code_; }

private:
    void read_unquoted(ShellWord& word, char letter);
    void read_double_quoted(ShellWord& word);
    void read_dollar(ShellWord& word, bool quoted);
    void skip_braced();
    void skip_escaped_until(char closing);

    std::string_view line_;
    std::function<void()> read_substitution_;
    std::size_t at_ = 0;
    std::size_t depth_ = 0;
    bool may_run_code_ = false;
};

// The length of the variable's name that `text` starts with.
std::size_t variable_name_size(std::string_view text);

}  // namespace postern::policy
