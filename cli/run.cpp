#include "run/run.hpp"

#include <sys/auxv.h>

#include "audit/report.hpp"
#include "base/process/exit_codes.hpp"
#include "cli/commands.hpp"
#include "cli/policy_options.hpp"
#include "run/commands/hooks.hpp"
#include "run/report_file.hpp"

namespace postern::cli {
namespace {

constexpr std::uint64_t longest_timeout_seconds = std::uint64_t{24} * 60 * 60;

// Otherwise an older report would pass for this run's.
void report_usage_error(const run::RunOptions& options, const std::string& error) {
    run::ReportFile file;
    file.open_without_policy(*options.policy);
    file.write(audit::report_json({.exit_code = exit_code::refused, .error = error}));
}

int end_as(const Ending& ending) {
    if (ending.signal != 0) die_by(ending.signal);
    return ending.code;
}

}  // namespace

std::optional<int> run_as_inner_program(std::span<char* const> arguments) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const auto* const started_as = reinterpret_cast<const char*>(::getauxval(AT_EXECFN));
    if (!started_as || arguments.empty()) return std::nullopt;
    const auto ending = run::run_inner_program(started_as, {arguments.begin() + 1, arguments.end()});
    return ending ? std::optional(end_as(*ending)) : std::nullopt;
}

void add_run_command(CommandLine& line) {
    auto& command = line.add("run", "Run one command behind its own proxy");
    command.description =
        "The command reaches only the hosts that are allowed, and none is at first. It sees placeholders for the "
        "secrets that you name, and can write only the current folder and the temporary ones.\n"
        "postern ends as the command did, except with 77 if the command exited 0 although something was blocked, "
        "125 if postern failed or refused, 126 if the command cannot be run and 127 if it is not found.";
    auto& options = command.state<run::RunOptions>();
    options.policy = &declare_policy_options(command, policy::OptionsOf::run);
    command.option("--answer-within", "SECONDS",
                   "How long a question waits before silence is a no (30 for a reviewer, 120 for a person)",
                   [&options](const std::string& text) {
                       options.answer_within.emplace(parse_number("--answer-within", text, 1, longest_timeout_seconds));
                   });
    command.trailing_command = &options.command;
    command.example("postern run -- ./build.sh", "No network at all");
    command.example("postern run --preset npm -- npm ci", "Your npm registry and nothing else");
    command.example("postern run --allow api.github.com --secret GH_TOKEN=api.github.com -- gh pr list",
                    "gh uses a token that it cannot read");
    command.example("postern run --learn -- make", "Which hosts does it want?");
    command.on_usage_error = [&options](const std::string& error) { report_usage_error(options, error); };
    command.action = [&options] { return end_as(run::run(options)); };
}

}  // namespace postern::cli
