#include "policy/layers/simple_command.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.hpp"

namespace postern::policy {
namespace {

bool is_among(char letter, std::string_view letters) {
    return letters.find(letter) != std::string_view::npos;
}

// Reads words as POSIX shells, bash and zsh all do, and gives up on anything else.
class ShellLexer {
public:
    explicit ShellLexer(std::string_view line) : rest_(trimmed(line)) {}

    std::optional<SimpleCommand> read() {
        SimpleCommand command;
        for (skip_remarks(); !rest_.empty() && !is_among(rest_.front(), ";#\n"); skip_blanks()) {
            word_.clear();
            is_literal_ = true;
            if (!read_word()) return {};
            command.is_literal = command.is_literal && is_literal_;
            if (command.is_literal) command.words.push_back(word_);
        }
        if (rest_.starts_with(';')) take();
        skip_remarks();
        if (!rest_.empty() || command.words.empty() || command.words.front().find('=') != std::string::npos) return {};
        return command;
    }

private:
    // And a backslash that continues the line.
    void skip_blanks() {
        while (rest_.starts_with(' ') || rest_.starts_with('\t') || rest_.starts_with("\\\n")) {
            rest_.remove_prefix(rest_.front() == '\\' ? 2 : 1);
        }
    }

    // Blanks, line breaks and comments.
    void skip_remarks() {
        while (!rest_.empty() && is_among(rest_.front(), " \t\n#")) {
            rest_.remove_prefix(rest_.front() == '#' ? std::min(rest_.find('\n'), rest_.size()) : 1);
        }
    }

    char take() {
        const char letter = rest_.front();
        rest_.remove_prefix(1);
        return letter;
    }

    bool read_word() {
        char quote = 0;
        while (!rest_.empty() && (quote || !is_among(rest_.front(), " \t\n;"))) {
            const char letter = take();
            if (quote ? letter == quote : is_among(letter, "'\"")) {
                quote = quote ? '\0' : letter;
            } else if (quote == '\'') {
                word_ += letter;
            } else if (!read_active(letter, quote != 0)) {
                return false;
            }
        }
        return !quote;
    }

    // A character outside single quotes.
    bool read_active(char letter, bool quoted) {
        if (letter == '`') return false;
        if (letter == '$') return read_variable();
        if (letter == '\\') {
            if (rest_.empty() || rest_.front() == '\n') return false;
            if (!quoted || is_among(rest_.front(), "$`\"\\")) letter = take();
        } else if (!quoted) {
            // A shell reads no quotes in a comment or a here-document.
            if (is_among(letter, "&|()") || (letter == '#' && (word_.empty() || is_among(word_.back(), "<>"))))
                return false;
            if (letter == '<' && rest_.starts_with('<')) return false;
            if (letter == '>' && rest_.starts_with('&')) take();
            if (is_among(letter, "<>*?[{~")) is_literal_ = false;
        }
        word_ += letter;
        return true;
    }

    // $NAME and ${NAME} run nothing. Other forms may.
    bool read_variable() {
        const bool braced = rest_.starts_with('{');
        if (braced) take();
        const auto size = std::min(
            rest_.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_"), rest_.size());
        rest_.remove_prefix(size);
        is_literal_ = false;
        return size > 0 && (braced ? rest_.starts_with('}') : !rest_.starts_with('['));
    }

    std::string_view rest_;
    std::string word_;
    bool is_literal_ = true;
};

std::string_view file_name_of(std::string_view program) {
    return program.substr(program.rfind('/') + 1);
}

// Shell options that run nothing and leave the meaning of a line alone.
constexpr std::string_view plain_shell_letters = "CEcefluvxo";
constexpr std::array<std::string_view, 4> plain_shell_flags{"--login", "--noprofile", "--norc", "--posix"};
constexpr std::array<std::string_view, 8> plain_shell_settings{"errexit", "errtrace", "noclobber", "noglob",
                                                               "nounset", "pipefail", "verbose",   "xtrace"};

// The line of `sh -c LINE`, `bash -lc LINE` or `bash --norc -eo pipefail -c LINE`.
std::optional<std::string_view> line_for_shell(std::span<const std::string> command) {
    constexpr std::array<std::string_view, 4> shells{"sh", "bash", "dash", "zsh"};
    if (std::ranges::find(shells, file_name_of(command.front())) == shells.end()) return {};
    bool takes_line = false;
    bool takes_setting = false;
    bool options_ended = false;
    for (const std::string_view word : command.subspan(1)) {
        if (std::exchange(takes_setting, false)) {
            if (std::ranges::count(plain_shell_settings, word) == 0) return {};
        } else if (options_ended || (!word.starts_with('-') && !word.starts_with('+'))) {
            return takes_line ? std::optional(word) : std::nullopt;
        } else if (word == "--") {
            options_ended = true;
        } else if (std::ranges::count(plain_shell_flags, word) == 0) {
            if (word.size() < 2 || word.find_first_not_of(plain_shell_letters, 1) != std::string_view::npos) return {};
            takes_setting = word.ends_with('o');
            if (is_among('o', word.substr(0, word.size() - 1))) return {};
            takes_line = takes_line || (word.front() == '-' && is_among('c', word));
        }
    }
    return {};
}

bool starts_directly_with(std::span<const std::string> command, std::span<const std::string> words,
                          const ProgramCheck& is_genuine) {
    if (command.size() < words.size() || !std::ranges::equal(words.subspan(1), command.subspan(1, words.size() - 1))) {
        return false;
    }
    // Whoever writes ./build.sh in a policy means that file, wherever it lies.
    if (words.front().find('/') != std::string::npos) return command.front() == words.front();
    return file_name_of(command.front()) == words.front() && is_genuine(command.front());
}

}  // namespace

std::optional<SimpleCommand> parse_simple_command(std::string_view line) {
    return ShellLexer(line).read();
}

bool command_starts_with(std::span<const std::string> command, std::span<const std::string> words,
                         const ProgramCheck& is_genuine) {
    if (command.empty()) return false;
    if (starts_directly_with(command, words, is_genuine)) return true;
    const auto line = line_for_shell(command);
    const auto inner = line ? parse_simple_command(*line) : std::nullopt;
    if (!inner) return false;
    const auto inner_words = std::span(inner->words).subspan(inner->words.front() == "exec" ? 1 : 0);
    return command_starts_with(inner_words, words, is_genuine) && is_genuine(command.front());
}

}  // namespace postern::policy
