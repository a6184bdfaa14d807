#include <unistd.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "cli/commands.hpp"
#include "cli/usage/completions.hpp"
#include "cli/usage/manual.hpp"

namespace postern::cli {
namespace {

std::string generated(const CommandLine& line, const std::string& kind) {
    if (kind == "bash") return bash_completion(line);
    if (kind == "zsh") return zsh_completion(line);
    if (kind == "fish") return fish_completion(line);
    if (kind == "man") return manual_page(line);
    throw Error("cannot generate '" + kind + "': choose bash, zsh, fish or man");
}

}  // namespace

void add_generate_command(CommandLine& line) {
    auto& command = line.add("generate", "Print a shell's completions or the manual page");
    command.hidden = true;
    auto& kind = command.state<std::string>();
    command.positional("KIND", "bash, zsh, fish or man", kind).required = true;
    command.action = [&line, &kind] {
        write_all(STDOUT_FILENO, generated(line, kind), "stdout");
        return 0;
    };
}

}  // namespace postern::cli
