#include "cli/usage/help.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.hpp"

namespace postern::cli {
namespace {

constexpr std::size_t page_width = 100;

// Adds `text` to `line`, and goes on below at the column where it began.
std::string wrapped(std::string line, std::string_view text) {
    const auto indent = line.size();
    std::string page;
    for (const auto word : split_list(text, ' ')) {
        if (line.size() > indent && line.size() + 1 + word.size() > page_width) {
            page += line + '\n';
            line.assign(indent, ' ');
        }
        if (line.size() > indent) line += ' ';
        line += word;
    }
    return page + line + '\n';
}

std::string example_lines(const Example& example) {
    return (example.meaning.empty() ? "" : wrapped("  # ", example.meaning)) + "  " + example.line + '\n';
}

}  // namespace

std::string synopsis(const Subcommand& command) {
    std::string text = "postern " + command.name;
    const auto is_optional_option = [](const Parameter& one) { return !one.name.empty() && !one.required; };
    if (std::ranges::any_of(command.parameters, is_optional_option)) text += " [options]";
    bool has_words = false;
    for (const auto& parameter : command.parameters) {
        if (is_optional_option(parameter)) continue;
        has_words = has_words || parameter.name.empty();
        const auto word = spelling(parameter) + (parameter.repeatable ? "..." : "");
        text += parameter.required ? " " + word : " [" + word + "]";
    }
    if (command.trailing_command) text += has_words ? " [-- COMMAND...]" : " -- COMMAND...";
    return text;
}

std::string spelling(const Parameter& parameter) {
    return std::string(trimmed(parameter.name + ' ' + parameter.value_name));
}

std::string explanation(const Parameter& parameter) {
    return parameter.help + (parameter.repeatable && !parameter.name.empty() ? " (repeatable)" : "");
}

std::string help_page(const CommandLine& line) {
    std::string page = POSTERN_DESCRIPTION ".\n\nUsage: postern COMMAND [options]\n\nCommands:\n";
    for (const auto& command : line.subcommands()) {
        if (!command.hidden) page += wrapped(fmt::format("  {:<10}", command.name), command.summary);
    }
    page += "\nExamples:\n";
    for (const auto& example : line.subcommands().front().examples) page += example_lines(example);
    return page + "\n`postern COMMAND --help` describes one command. `postern --version` prints the version.\n";
}

std::string help_page(const Subcommand& command) {
    std::string page = fmt::format("{}.\n\nUsage: {}\n", command.summary, synopsis(command));
    for (const auto paragraph : split_list(command.description, '\n')) page += '\n' + wrapped("", paragraph);
    std::size_t width = 0;
    for (const auto& parameter : command.parameters) width = std::max(width, spelling(parameter).size());
    if (!command.parameters.empty()) page += "\nOptions:\n";
    for (const auto& parameter : command.parameters) {
        page += wrapped(fmt::format("  {:<{}}  ", spelling(parameter), width), explanation(parameter));
    }
    if (!command.examples.empty()) page += "\nExamples:\n";
    for (const auto& example : command.examples) page += example_lines(example);
    return page;
}

}  // namespace postern::cli
