#include <unistd.h>

#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/say.hpp"
#include "cli/commands.hpp"
#include "run/opening_line.hpp"

namespace postern::cli {
namespace {

int print_status() {
    const auto path = run::status_path();
    if (::access(path.c_str(), F_OK) != 0) {
        say("this is not inside a fence");
        return 1;
    }
    write_all(STDOUT_FILENO, read_file(path, limits::policy_bytes), "the output");
    return 0;
}

}  // namespace

void add_status_command(CommandLine& line) {
    auto& command = line.add("status", "Print the fence that this runs in; exit 1 outside one");
    command.example("postern run --allow example.com -- postern status");
    command.example("postern status >/dev/null && ./deploy.sh", "Go on only inside a fence");
    command.action = print_status;
}

}  // namespace postern::cli
