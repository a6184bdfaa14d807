#include "base/error.hpp"
#include "cli/commands.hpp"
#include "launcher/refusal.hpp"
#include "run/commands/inner_run.hpp"

namespace postern::cli {

void add_stop_command(CommandLine& line) {
    auto& command = line.add("stop", "Inside an agent's fence: end what an earlier command left running");
    command.description =
        "Each of an agent's commands has its own processes, so `kill` does not reach those of another. A command that "
        "leaves some running says its id.";
    auto& ids = command.state<std::vector<std::string>>();
    command.positional("ID", "The id that the command gave", ids);
    command.example("postern stop 5c1f0e7a9b3d2468", "End the server that it started with &");
    command.action = [&ids] {
        if (ids.size() != 1) throw Error("give the id of one command");
        if (!launcher::is_inside_fence()) throw Error("this is for an agent's commands; outside, end the run itself");
        return run::run_from_inside({.kind = run::CommandRequest::Kind::stop, .command = ids}).code;
    };
}

}  // namespace postern::cli
