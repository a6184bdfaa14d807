#pragma once

#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace postern::cli {

// Takes one value as it was typed. May throw Error.
using ValueSink = std::function<void(const std::string&)>;

// A flag, an option or a positional argument. Parsing, --help, completions and the manual are all made from these.
struct Parameter {
    std::string name;        // "--allow"; empty for a positional argument
    std::string value_name;  // "RULE"; empty for a flag. FILE, PATH, DIR and PROGRAM complete to file names.
    std::string help;
    ValueSink take;
    bool repeatable = false;
    bool required = false;
    std::vector<std::string> choices;  // offered by completions; checking the value is left to `take`
};

struct Example {
    std::string line;
    std::string meaning;
};

// Declares one subcommand:
//
//     auto& command = line.add("audit", "Show the hosts contacted and blocked");
//     auto& options = command.state<AuditOptions>();
//     command.flag("--json", "Print JSON", options.json);
//     command.positional("FILE", "Logs to read", options.files);
//     command.action = [&options] { return print_audit(options); };
//
// Every launch declares every subcommand, so declaring does no other work. A vector makes a parameter repeatable.
class Subcommand {
public:
    // Makes an object that lives as long as the subcommand.
    template <typename State>
    State& state() {
        auto made = std::make_shared<State>();
        states_.push_back(made);
        return *made;
    }

    Parameter& flag(std::string long_name, std::string help, bool& target);

    // `target` is a std::string, an optional or a vector of them, or a ValueSink.
    template <typename Target>
    Parameter& option(std::string long_name, std::string value_name, std::string help, Target&& target) {
        return bind(parameters.emplace_back(Parameter{std::move(long_name), std::move(value_name), std::move(help)}),
                    std::forward<Target>(target));
    }

    template <typename Target>
    Parameter& positional(std::string value_name, std::string help, Target&& target) {
        return option({}, std::move(value_name), std::move(help), std::forward<Target>(target));
    }

    void example(std::string line, std::string meaning = {});

    std::string name;
    std::string summary;      // one line, without a full stop
    std::string description;  // more paragraphs, one a line
    std::list<Parameter> parameters;
    std::vector<Example> examples;
    // Set: receives everything after "--", untouched. Without positionals, the first bare word starts it too.
    std::vector<std::string>* trailing_command = nullptr;
    bool hidden = false;
    std::function<int()> action;  // returns the exit code; an Error from it ends postern with 125
    // Set: hears of a usage error before it ends postern. Some of the options may have been taken.
    std::function<void(const std::string&)> on_usage_error;

private:
    static Parameter& bind(Parameter& parameter, std::string& target);
    static Parameter& bind(Parameter& parameter, std::optional<std::string>& target);
    static Parameter& bind(Parameter& parameter, std::vector<std::string>& target);
    static Parameter& bind(Parameter& parameter, ValueSink sink);

    std::vector<std::shared_ptr<void>> states_;
};

class CommandLine {
public:
    Subcommand& add(std::string name, std::string summary);

    const std::list<Subcommand>& subcommands() const { return subcommands_; }

    // Parses the arguments after the program's name and runs the chosen action. Throws Error for a usage error.
    int run(const std::vector<std::string>& arguments) const;

private:
    std::list<Subcommand> subcommands_;
};

// Parses the value of an option such as a port. Throws Error, naming the option and the range.
std::uint64_t parse_number(const std::string& option, const std::string& text, std::uint64_t least, std::uint64_t most);

}  // namespace postern::cli
