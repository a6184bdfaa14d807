#include "policy/shell/shell_line.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "base/limits.hpp"
#include "policy/shell/word_reader.hpp"

namespace postern::policy {
namespace {

// A command may follow each of these directly.
constexpr auto leading_words =
    std::to_array<std::string_view>({"if", "then", "elif", "else", "fi", "do", "!", "time", "while", "until", "done"});

// After one of these, a word may no longer mean what it says.
constexpr auto redefining_words = std::to_array<std::string_view>({"alias", "coproc", "enable", "hash"});

// The longest first.
constexpr auto redirections =
    std::to_array<std::string_view>({"<<<", "<<-", "&>>", "<<", ">>", "<&", ">&", "<>", ">|", "&>", "<", ">"});

struct HereDocument {
    std::string delimiter;
    bool strips_tabs = false;
    bool is_quoted = false;
};

bool is_assignment(std::string_view spelling) {
    const auto size = variable_name_size(spelling);
    const auto rest = spelling.substr(size);
    return size > 0 && (rest.starts_with('=') || rest.starts_with("+="));
}

// It follows the grammar only as far as it must to know where a command starts. The shell finds the syntax errors.
class LineReader {
public:
    explicit LineReader(std::string_view line) : in_(line, [this] { read_substitution(); }) {}

    ShellLine read() && {
        if (!read_list().empty() || !pending_.empty()) throw UnreadableLine();
        line_.is_one_command = line_.commands.size() == 1 && steps_ == 1 && !in_.may_run_code();
        return std::move(line_);
    }

private:
    // Returns what ended the list, which is nothing at the end of the line.
    std::string_view read_list() {
        if (++depth_ > limits::shell_nesting) throw UnreadableLine();
        std::string_view closing;
        for (skip_lines(); !in_.at_end() && (closing = take_closing()).empty(); skip_lines()) {
            if (in_.take(";")) continue;
            ++steps_;
            if (!in_.rest().starts_with("&>") && (in_.take("&") || in_.take("|"))) continue;
            if (!read_compound()) read_simple_command();
        }
        --depth_;
        return closing;
    }

    void read_list_until(std::string_view closing) {
        if (read_list() != closing) throw UnreadableLine();
    }

    std::string_view take_closing() {
        if (in_.take(";;&") || in_.take(";;") || in_.take(";&")) return ";;";
        if (in_.take(")")) return ")";
        if (take_reserved("}")) return "}";
        return take_reserved("esac") ? "esac" : "";
    }

    bool take_reserved(std::string_view word) {
        const auto rest = in_.rest();
        if (!rest.starts_with(word)) return false;
        if (rest.substr(word.size()).starts_with("\\\n")) throw UnreadableLine();
        return (rest.size() == word.size() || rest.find_first_of(" \t\n;&|()<>", word.size()) == word.size()) &&
               in_.take(word);
    }

    bool read_compound() {
        const auto* const leading = std::ranges::find_if(leading_words, [&](auto word) { return take_reserved(word); });
        if (leading != leading_words.end()) {
            if (*leading == "while" || *leading == "until") ++loops_;
            if (*leading == "done" && loops_ > 0) --loops_;
        } else if (in_.take("((")) {
            in_.skip_arithmetic();
        } else if (in_.take("(")) {
            read_list_until(")");
        } else if (take_reserved("{")) {
            read_list_until("}");
        } else if (take_reserved("for") || take_reserved("select")) {
            read_loop_head();
        } else if (take_reserved("case")) {
            read_case();
        } else if (take_reserved("[[")) {
            skip_condition();
        } else if (take_reserved("function")) {
            next_word();
            read_function();
        } else {
            return false;
        }
        return true;
    }

    ShellWord next_word() {
        in_.skip_blanks();
        return in_.read_word();
    }

    void read_loop_head() {
        in_.skip_blanks();
        if (in_.take("((")) {
            in_.skip_arithmetic();
        } else {
            next_word();
            skip_lines();
            if (take_reserved("in"))
                for (in_.skip_blanks(); in_.at_word(); in_.skip_blanks()) in_.read_word();
        }
        ++loops_;
    }

    void read_case() {
        next_word();
        skip_lines();
        if (!take_reserved("in")) throw UnreadableLine();
        for (skip_lines(); !take_reserved("esac"); skip_lines()) {
            in_.take("(");
            do {
                next_word();
                in_.skip_blanks();
            } while (in_.take("|"));
            if (!in_.take(")")) throw UnreadableLine();
            const auto closing = read_list();
            if (closing == "esac") return;
            if (closing != ";;") throw UnreadableLine();
        }
    }

    void skip_condition() {
        while (!take_reserved("]]")) {
            if (in_.next_is_among("#\n;") || in_.rest().starts_with("<<")) throw UnreadableLine();
            if (in_.at_word()) {
                in_.read_word();
            } else {
                in_.take_letter();
            }
        }
    }

    // After its name. Whoever calls it chooses what its commands do, so they are left out.
    void read_function() {
        in_.skip_blanks();
        if (in_.take("(")) {
            in_.skip_blanks();
            if (!in_.take(")")) throw UnreadableLine();
        }
        skip_lines();
        const auto known = line_.commands.size();
        if (!in_.next_is_among("{(") || !read_compound()) throw UnreadableLine();
        line_.commands.resize(known);
        ++steps_;
    }

    void read_simple_command() {
        ShellCommand command{.in_loop = loops_ > 0};
        bool sets_separators = false;
        for (; !in_.at_end(); in_.skip_blanks()) {
            if (read_redirection()) continue;
            if (!in_.at_word()) break;
            auto word = in_.read_word();
            const auto spelling = in_.spelling(word);
            sets_separators = sets_separators || word.text.starts_with("IFS=") || word.text.starts_with("IFS+=");
            if (is_assignment(spelling) && spelling.ends_with('=') && in_.take("(")) skip_array();
            if (command.words.empty() && is_assignment(spelling)) {
                ++steps_;
            } else {
                command.words.push_back(std::move(word));
            }
        }
        const auto is_program = [&](auto name) { return !command.words.empty() && command.words.front().is(name); };
        if (std::ranges::any_of(redefining_words, is_program) || (sets_separators && !is_program("read")))
            throw UnreadableLine();
        if (in_.next_is_among("(")) {
            if (command.words.size() != 1) throw UnreadableLine();
            read_function();
        } else if (!command.words.empty()) {
            line_.commands.push_back(std::move(command));
        }
    }

    void skip_array() {
        ++steps_;
        for (skip_lines(); !in_.take(")"); skip_lines()) in_.read_word();
        if (in_.at_word()) throw UnreadableLine();
    }

    bool read_redirection() {
        const auto digits = std::min(in_.rest().find_first_not_of("0123456789"), in_.rest().size());
        const auto rest = in_.rest().substr(digits);
        const auto* const sign = std::ranges::find_if(redirections, [&](auto one) { return rest.starts_with(one); });
        if (sign == redirections.end() || rest.starts_with("<(") || rest.starts_with(">(")) return false;
        if (sign->starts_with('&')) {
            if (digits > 0) return false;
            ++steps_;  // to dash, what follows is a second command
        }
        in_.skip(digits + sign->size());
        const auto target = next_word();
        line_.has_redirection = true;
        if (!sign->starts_with("<<")) return true;
        ++steps_;
        if (*sign == "<<<") return true;
        if (target.form != ShellWord::Form::literal || in_.spelling(target).find('\n') != std::string_view::npos)
            throw UnreadableLine();
        pending_.push_back({target.text, *sign == "<<-", in_.spelling(target) != target.text});
        return true;
    }

    void skip_lines() {
        for (in_.skip_blanks(); in_.take("\n"); in_.skip_blanks()) {
            if (outer_is_pending_) throw UnreadableLine();
            for (const auto& document : std::exchange(pending_, {})) skip_here_document(document);
        }
    }

    void skip_here_document(const HereDocument& document) {
        for (bool is_continued = false;;) {
            if (in_.at_end()) throw UnreadableLine();
            auto text = in_.rest().substr(0, in_.rest().find('\n'));
            in_.skip(text.size() + 1);
            if (document.strips_tabs) text.remove_prefix(std::min(text.find_first_not_of('\t'), text.size()));
            if (text == document.delimiter && !is_continued) return;
            is_continued = !document.is_quoted && text.ends_with('\\');
            // Shells differ on whether these end it.
            const bool closes = text.starts_with(document.delimiter) && text.find(')') != std::string_view::npos;
            if (text == document.delimiter || closes ||
                (is_continued && document.delimiter.starts_with(text.substr(0, text.size() - 1))))
                throw UnreadableLine();
        }
    }

    void read_substitution() {
        auto outer = std::exchange(pending_, {});
        const bool was_pending = std::exchange(outer_is_pending_, outer_is_pending_ || !outer.empty());
        read_list_until(")");
        if (!pending_.empty()) throw UnreadableLine();
        pending_ = std::move(outer);
        outer_is_pending_ = was_pending;
    }

    WordReader in_;
    ShellLine line_;
    std::vector<HereDocument> pending_;  // their text starts after the next line break
    bool outer_is_pending_ = false;      // the same, outside the substitution that is being read
    std::size_t depth_ = 0;
    std::size_t loops_ = 0;
    std::size_t steps_ = 0;  // commands, operators, assignments and here-documents
};

}  // namespace

std::optional<ShellLine> read_shell_line(std::string_view line) try {
    return LineReader(line).read();
} catch (const UnreadableLine&) {
    return std::nullopt;
}

std::optional<std::vector<std::string>> literal_words(std::string_view line) {
    const auto read = read_shell_line(line);
    if (!read || !read->is_one_command || read->has_redirection) return std::nullopt;
    std::vector<std::string> words;
    for (const auto& word : read->commands.front().words) {
        if (word.form != ShellWord::Form::literal) return std::nullopt;
        words.push_back(word.text);
    }
    return words;
}

}  // namespace postern::policy
