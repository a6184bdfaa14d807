#include "cli/usage/parse.hpp"

// The one file that compiles CLI11.
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "base/error.hpp"

namespace postern::cli {
namespace {

[[noreturn]] void throw_usage(const Subcommand& command, std::string_view problem) {
    throw Error(fmt::format("{}: see `postern {} --help`", problem, command.name));
}

// Reading goes on past a mistake, so that the sound options are taken: --report says where to record it.
class FirstMistake {
public:
    void attempt(const std::function<void()>& step) {
        try {
            step();
        } catch (const Error& error) {
            if (!text_) text_ = error.what();
        }
    }

    void throw_if_any() const {
        if (text_) throw Error(*text_);
    }

private:
    std::optional<std::string> text_;
};

const Parameter* find_option(const Subcommand& command, const std::string& word) {
    const auto found = std::ranges::find(command.parameters, word.substr(0, word.find('=')), &Parameter::name);
    return found == command.parameters.end() ? nullptr : &*found;
}

// Whether the word after the option that `words` start with is its value.
bool value_follows(const Subcommand& command, std::span<const std::string> words) {
    const auto* option = find_option(command, words[0]);
    if (!option) return false;
    const bool stands_alone = words[0] == option->name;
    if (option->value_name.empty()) {
        if (!stands_alone) throw_usage(command, option->name + " takes no value");
        return false;
    }
    if (stands_alone ? words.size() == 1 || words[1].starts_with("--") : words[0] == option->name + '=')
        throw_usage(command, fmt::format("{} needs a value ({})", option->name, option->value_name));
    return stands_alone;
}

// In "--allow a.test b.test -- make", b.test is not meant to be the command.
void refuse_second_value(const Subcommand& command, const std::vector<std::string>& earlier,
                         std::span<const std::string> rest) {
    const auto* option = earlier.size() < 2 ? nullptr : find_option(command, earlier[earlier.size() - 2]);
    if (!option || !option->repeatable || std::ranges::find(rest, "--") == rest.end()) return;
    throw_usage(command, fmt::format("'{}' is not an option: give each value its own {}, and put -- before the command",
                                     rest.front(), option->name));
}

struct SortedArguments {
    std::vector<std::string> options;
    std::vector<std::string> words;
};

// Words never go through CLI11, which would read "[a,b]" as a list and "--help" after the command as its own.
SortedArguments sort_arguments(const Subcommand& command, std::span<const std::string> arguments,
                               bool words_are_command, FirstMistake& mistake) {
    SortedArguments sorted;
    auto next = arguments.begin();
    for (; next != arguments.end() && *next != "--"; ++next) {
        if (!next->starts_with('-') || *next == "-") {
            if (words_are_command) {
                mistake.attempt([&] { refuse_second_value(command, sorted.options, {next, arguments.end()}); });
                break;
            }
            sorted.words.push_back(*next);
            continue;
        }
        mistake.attempt([&] {
            if (value_follows(command, {next, arguments.end()})) sorted.options.push_back(*next++);
            sorted.options.push_back(*next);
        });
    }
    if (next != arguments.end() && *next == "--") ++next;
    sorted.words.insert(sorted.words.end(), next, arguments.end());
    return sorted;
}

void declare_option(CLI::App& app, const Subcommand& command, const Parameter& parameter, FirstMistake& mistake) {
    if (parameter.value_name.empty()) {
        app.add_flag_callback(parameter.name, [&parameter] { parameter.take({}); });
        return;
    }
    const auto take_all = [&](const CLI::results_t& values) {
        mistake.attempt([&] {
            if (values.size() > 1 && !parameter.repeatable)
                throw_usage(command, parameter.name + " may be given only once");
            std::ranges::for_each(values, parameter.take);
        });
        return true;
    };
    app.add_option(parameter.name, CLI::callback_t(take_all))->take_all()->required(parameter.required);
}

Invocation take_options(const Subcommand& command, std::vector<std::string> options, FirstMistake& mistake) {
    CLI::App app;
    app.allow_extras();
    for (const auto& parameter : command.parameters) {
        // Declaring an option costs CLI11 a comparison with every other, which a launch would feel.
        const auto given = [&](const std::string& word) { return word.starts_with(parameter.name); };
        if (parameter.name.empty() || (!parameter.required && std::ranges::none_of(options, given))) continue;
        declare_option(app, command, parameter, mistake);
    }
    std::ranges::reverse(options);
    try {
        app.parse(options);
    } catch (const CLI::CallForHelp&) {
        return Invocation::wants_help;
    } catch (const CLI::ParseError& error) {
        throw_usage(command, error.what());
    }
    if (const auto unknown = app.remaining(); !unknown.empty()) {
        throw_usage(command, fmt::format("unknown option {}", unknown.front().substr(0, unknown.front().find('='))));
    }
    return Invocation::ready;
}

void take_positionals(const Subcommand& command, const std::vector<std::string>& words) {
    auto next = words.begin();
    for (const auto& parameter : command.parameters) {
        if (!parameter.name.empty()) continue;
        if (next == words.end() && parameter.required) throw_usage(command, parameter.value_name + " is missing");
        if (next != words.end()) parameter.take(*next++);
        while (parameter.repeatable && next != words.end()) parameter.take(*next++);
    }
    if (next != words.end()) throw_usage(command, fmt::format("unexpected argument '{}'", *next));
}

// With both kinds of word, "--" is the only way to tell them apart.
bool has_positionals(const Subcommand& command) {
    return std::ranges::any_of(command.parameters, [](const Parameter& parameter) { return parameter.name.empty(); });
}

}  // namespace

Invocation parse_arguments(const Subcommand& command, std::span<const std::string> arguments) {
    const bool has_both = command.trailing_command && has_positionals(command);
    if (has_both) {
        const auto dashes = std::ranges::find(arguments, "--");
        if (dashes != arguments.end()) command.trailing_command->assign(dashes + 1, arguments.end());
        arguments = {arguments.begin(), dashes};
    }
    const bool words_are_command = command.trailing_command && !has_both;
    FirstMistake mistake;
    auto sorted = sort_arguments(command, arguments, words_are_command, mistake);
    auto invocation = Invocation::ready;
    mistake.attempt([&] { invocation = take_options(command, std::move(sorted.options), mistake); });
    mistake.throw_if_any();
    if (invocation == Invocation::wants_help) return invocation;
    if (words_are_command) {
        *command.trailing_command = std::move(sorted.words);
    } else {
        take_positionals(command, sorted.words);
    }
    return Invocation::ready;
}

}  // namespace postern::cli
