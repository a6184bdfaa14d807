#include "cli/command_line.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/files.hpp"
#include "cli/usage/help.hpp"
#include "cli/usage/parse.hpp"

namespace postern::cli {
namespace {

int show_page(std::string_view page) {
    write_all(STDOUT_FILENO, page, "stdout");
    return 0;
}

const Subcommand& find_subcommand(const CommandLine& line, const std::string& name) {
    const auto found = std::ranges::find(line.subcommands(), name, &Subcommand::name);
    if (found != line.subcommands().end()) return *found;
    throw Error(
        fmt::format("'{}' is not a command of postern: see `postern --help`\n"
                    "to run a program, write `postern run [options] -- PROGRAM`",
                    name));
}

}  // namespace

Parameter& Subcommand::flag(std::string long_name, std::string help, bool& target) {
    return option(std::move(long_name), {}, std::move(help), [&target](const std::string&) { target = true; });
}

void Subcommand::example(std::string line, std::string meaning) {
    examples.push_back({std::move(line), std::move(meaning)});
}

Parameter& Subcommand::bind(Parameter& parameter, std::string& target) {
    return bind(parameter, [&target](const std::string& value) { target = value; });
}

Parameter& Subcommand::bind(Parameter& parameter, std::optional<std::string>& target) {
    return bind(parameter, [&target](const std::string& value) { target = value; });
}

Parameter& Subcommand::bind(Parameter& parameter, std::vector<std::string>& target) {
    parameter.repeatable = true;
    return bind(parameter, [&target](const std::string& value) { target.push_back(value); });
}

Parameter& Subcommand::bind(Parameter& parameter, ValueSink sink) {
    parameter.take = std::move(sink);
    return parameter;
}

Subcommand& CommandLine::add(std::string name, std::string summary) {
    auto& command = subcommands_.emplace_back();
    command.name = std::move(name);
    command.summary = std::move(summary);
    return command;
}

int CommandLine::run(const std::vector<std::string>& arguments) const {
    if (arguments.empty()) throw Error("no command given: try `postern run -- PROGRAM`, or see `postern --help`");
    const auto& first = arguments.front();
    if (first == "--version" || first == "-V") return show_page("postern " POSTERN_VERSION "\n");
    if (first == "--help" || first == "-h" || first == "help") {
        return show_page(arguments.size() > 1 ? help_page(find_subcommand(*this, arguments[1])) : help_page(*this));
    }
    const auto& command = find_subcommand(*this, first);
    try {
        if (parse_arguments(command, std::span(arguments).subspan(1)) == Invocation::wants_help) {
            return show_page(help_page(command));
        }
    } catch (const Error& error) {
        if (command.on_usage_error) command.on_usage_error(error.what());
        throw;
    }
    return command.action();
}

std::uint64_t parse_number(const std::string& option, const std::string& text, std::uint64_t least,
                           std::uint64_t most) {
    std::uint64_t number = 0;
    const auto* const end = text.data() + text.size();
    const auto [stop, error] = std::from_chars(text.data(), end, number);
    if (error == std::errc{} && stop == end && number >= least && number <= most) return number;
    throw Error(fmt::format("{} takes a number from {} to {}, not '{}'", option, least, most, text));
}

}  // namespace postern::cli
