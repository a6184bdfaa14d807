#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Finds the simple commands in a line for sh, bash or zsh. It may overlook one, as between backquotes, but gives up
// wherever it could take other text for a command.
namespace postern::policy {

struct ShellWord {
    // What the shell will make of it. From the most certain to the least.
    enum class Form : std::uint8_t {
        literal,   // just `text`
        one,       // one word that starts with `text`, as from "a$B"
        several,   // words that each start with it, as from a*
        anything,  // any words, or none, of which the first starts with it, as from a$B
    };

    std::string text;  // without quotes, up to the first expansion
    Form form = Form::literal;
    std::size_t start = 0;  // in the line
    std::size_t end = 0;

    bool is(std::string_view literal) const { return form == Form::literal && text == literal; }
    auto fields(auto& archive) { return archive(text, form); }
};

struct ShellCommand {
    std::vector<ShellWord> words;  // never empty; without assignments and redirections
    bool in_loop = false;
};

struct ShellLine {
    std::vector<ShellCommand> commands;  // but for those in functions
    // The line is that one command, with no assignment and no expansion that could run anything.
    bool is_one_command = false;
    bool has_redirection = false;
};

std::optional<ShellLine> read_shell_line(std::string_view line);

// The words of a line that is one command with nothing to expand.
std::optional<std::vector<std::string>> literal_words(std::string_view line);

}  // namespace postern::policy
