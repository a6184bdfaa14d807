#include "cli/usage/parse.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>
#include <utility>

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

struct GivenOption {
    const Parameter* parameter;
    std::string value;
};

struct SortedArguments {
    std::vector<GivenOption> options;
    std::vector<std::string> words;
    bool wants_help = false;
};

// Removes the option that `rest` starts with, and its value.
GivenOption read_option(const Subcommand& command, std::span<const std::string>& rest) {
    const auto& word = rest.front();
    rest = rest.subspan(1);
    const auto name = word.substr(0, word.find('='));
    const auto option = std::ranges::find(command.parameters, name, &Parameter::name);
    if (option == command.parameters.end()) throw_usage(command, "unknown option " + name);
    const bool stands_alone = word == name;
    if (option->value_name.empty()) {
        if (!stands_alone) throw_usage(command, name + " takes no value");
        return {&*option};
    }
    if (stands_alone ? rest.empty() || rest.front().starts_with("--") : word == name + '=')
        throw_usage(command, fmt::format("{} needs a value ({})", name, option->value_name));
    if (!stands_alone) return {&*option, word.substr(name.size() + 1)};
    return {&*option, std::exchange(rest, rest.subspan(1)).front()};
}

// In "--allow a.test b.test -- make", b.test is not meant to be the command.
void refuse_second_value(const Subcommand& command, const Parameter& last, std::span<const std::string> rest) {
    if (!last.repeatable || last.value_name.empty() || std::ranges::find(rest, "--") == rest.end()) return;
    throw_usage(command, fmt::format("'{}' is not an option: give each value its own {}, and put -- before the command",
                                     rest.front(), last.name));
}

SortedArguments sort_arguments(const Subcommand& command, std::span<const std::string> rest, bool words_are_command,
                               FirstMistake& mistake) {
    SortedArguments sorted;
    while (!rest.empty() && rest.front() != "--") {
        if (rest.front() == "--help" || rest.front() == "-h") {
            sorted.wants_help = true;
            rest = rest.subspan(1);
        } else if (rest.front().starts_with('-') && rest.front() != "-") {
            mistake.attempt([&] { sorted.options.push_back(read_option(command, rest)); });
        } else if (words_are_command) {
            if (!sorted.options.empty())
                mistake.attempt([&] { refuse_second_value(command, *sorted.options.back().parameter, rest); });
            break;
        } else {
            sorted.words.push_back(rest.front());
            rest = rest.subspan(1);
        }
    }
    if (!rest.empty() && rest.front() == "--") rest = rest.subspan(1);
    sorted.words.insert(sorted.words.end(), rest.begin(), rest.end());
    return sorted;
}

void take_option(const Subcommand& command, const Parameter& parameter, std::span<const GivenOption> given) {
    const auto count = std::ranges::count(given, &parameter, &GivenOption::parameter);
    if (count == 0 && parameter.required) throw_usage(command, parameter.name + " is required");
    if (count > 1 && !parameter.repeatable && !parameter.value_name.empty())
        throw_usage(command, parameter.name + " may be given only once");
    for (const auto& option : given)
        if (option.parameter == &parameter) parameter.take(option.value);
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
    if (sorted.wants_help) return Invocation::wants_help;
    for (const auto& parameter : command.parameters)
        if (!parameter.name.empty()) mistake.attempt([&] { take_option(command, parameter, sorted.options); });
    mistake.throw_if_any();
    if (words_are_command) {
        *command.trailing_command = std::move(sorted.words);
    } else {
        take_positionals(command, sorted.words);
    }
    return Invocation::ready;
}

}  // namespace postern::cli
