#include "run/commands/hooks.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fcntl.h>
#include <fmt/format.h>
#include <pwd.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

#include "base/files.hpp"
#include "base/kernel_files.hpp"
#include "base/limits.hpp"
#include "base/paths/path_resolver.hpp"
#include "base/process/exec.hpp"
#include "base/process/inner_programs.hpp"
#include "base/process/outside_program.hpp"
#include "base/text.hpp"
#include "policy/shell/entry_match.hpp"
#include "run/commands/inner_run.hpp"
#include "run/signing/gpg_stand_in.hpp"

namespace postern::run {
namespace {

// A shell that one of these starts in the agent's fence is on the way to starting the agent.
constexpr std::string_view launchers = "bash bunx dash just make mise npm npx pnpm script sh sudo timeout yarn zsh";

// Only the agent's own fence has it.
std::filesystem::path hooked_mark() {
    return launcher::FilePlan::private_file("agent");
}

std::string last_name(std::string_view path) {
    return std::string(path.substr(path.rfind('/') + 1));
}

std::string stand_in_for_shell(std::string_view shell) {
    return fmt::format("{}/{}", inner_program::shells, last_name(shell) == "zsh" ? "zsh" : "bash");
}

// Agents find a shell by PATH, by SHELL, or in the user's account.
void stand_in_for_shells(launcher::FenceSpec& spec) {
    auto& environment = spec.environment;
    environment["PATH"] = fmt::format("{}:{}", inner_program::shells, environment["PATH"]);
    environment["SHELL"] = stand_in_for_shell(environment["SHELL"]);
    const passwd* own = ::getpwuid(::geteuid());
    if (const auto accounts = read_settings_file("/etc/passwd"); own && accounts)
        spec.files.push_back(
            {"/etc/passwd", fmt::format("{}:x:{}:{}:{}:{}:{}\n{}", own->pw_name, own->pw_uid, own->pw_gid,
                                        own->pw_gecos, own->pw_dir, stand_in_for_shell(own->pw_shell), *accounts)});
    spec.files.push_back({hooked_mark(), "\n"});
}

bool is_started_by_launcher() {
    const auto parent = read_kernel_file(fmt::format("/proc/{}/comm", ::getppid()));
    return ::getppid() == 1 ||
           std::ranges::count(split_list(launchers, ' '), parent.substr(0, parent.find_first_of(" \n"))) > 0;
}

std::string search_path_without_stand_ins() {
    const char* path = std::getenv("PATH");
    return boost::replace_all_copy(std::string(path ? path : "/usr/bin:/bin"),
                                   fmt::format("{}:", inner_program::shells), "");
}

// The line as the model wrote it, without what Gemini CLI puts round it.
std::string_view within_geminis_frame(std::string_view line) {
    constexpr std::string_view before = "(\n  trap 'jobs -p > \"$_bgpids_file\"' EXIT\n";
    constexpr std::string_view after = "\n)\n__code=$?\nexit $__code";
    const auto start = line.find('\n') + 1;
    if (!line.starts_with("shopt ") || !line.substr(start).starts_with(before) ||
        !line.substr(start + before.size()).ends_with(after))
        return line;
    return line.substr(start + before.size(), line.size() - start - before.size() - after.size());
}

Ending run_as_shell(std::vector<std::string> command) {
    const auto path = search_path_without_stand_ins();
    const auto takes_line = [](const std::string& word) {
        return word.starts_with('-') && !word.starts_with("--") && word.find('c') != std::string::npos;
    };
    const bool has_line =
        command.size() > 1 && command[1].find_first_of("-+") == 0 && std::ranges::any_of(command, takes_line);
    if (!has_line || ::access(hooked_mark().c_str(), F_OK) != 0 || is_started_by_launcher()) {
        const auto real = find_program(command.front(), path, ".");
        if (!real) throw Error(printable(command.front()) + ": command not found");
        ::execv(real->c_str(), ExecList(command).get());
        throw_errno("cannot run " + real->native());
    }
    checked(::setenv("PATH", path.c_str(), 1), "cannot set PATH");
    auto shown = command;
    shown.back() = within_geminis_frame(shown.back());
    // A login shell may set PATH afresh, and the model is told to run `postern`.
    if (command.size() == 3 && command[1] == "-lc" && command[2].find("postern ") != std::string::npos)
        command[2].insert(0, fmt::format("PATH=$PATH:{}; ", inner_program::folder));
    return run_from_inside(
        {.kind = CommandRequest::Kind::hook, .command = std::move(command), .shown = std::move(shown)});
}

// The file lies in the agent's fence alone, so the command gets a descriptor. Returns the name to use for it.
std::string pass_descriptor(Fd file) {
    constexpr int beyond_those_of_scripts = 60;
    return fmt::format("/dev/fd/{}", checked(::fcntl(file.get(), F_DUPFD, beyond_those_of_scripts),
                                             "cannot pass a file to the command"));
}

// Claude Code's line starts by reading the user's functions, aliases and PATH from a file.
void pass_snapshot(std::string& line, const policy::ShellLine& read) {
    const auto& words = read.commands.front().words;
    if (words.size() != 2 || !words[0].is("source") || words[1].text.find("/shell-snapshots/") == std::string::npos)
        return;
    const Fd snapshot(::open(words[1].text.c_str(), O_RDONLY | O_CLOEXEC));
    if (!snapshot) return;
    Fd copy(checked(::memfd_create("snapshot", MFD_CLOEXEC), "cannot copy the shell's snapshot"));
    write_all(copy.get(), read_all(snapshot.get(), limits::agent_settings_bytes, words[1].text),
              "the shell's snapshot");
    line.replace(words[1].start, words[1].end - words[1].start, pass_descriptor(std::move(copy)));
}

Ending run_as_server(std::vector<std::string> id) {
    return run_from_inside({.kind = CommandRequest::Kind::server, .command = std::move(id)});
}

// Claude Code gives each command, hook and stdio server as one line.
Ending run_as_prefix(std::string line) {
    if (auto words = policy::literal_words(line); words && words->front() == inner_program::server)
        return run_as_server({words->begin() + 1, words->end()});
    std::string shell = line.find("/shell-snapshots/snapshot-zsh-") == std::string::npos ? "bash" : "zsh";
    if (!find_program(shell, search_path_without_stand_ins(), ".")) shell = "sh";
    auto shown = line;
    if (const auto read = policy::read_shell_line(line); read && !read->commands.empty()) {
        const auto is_in_frame = [](const policy::ShellCommand& command) { return command.words.front().is("pwd"); };
        const auto& commands = read->commands;
        if (commands.size() > 1 && is_in_frame(commands.back()))
            if (const auto& words = commands[commands.size() - 2].words; words.size() == 2 && words[0].is("eval"))
                shown = words[1].text;
        pass_snapshot(line, *read);
    }
    // A SessionStart hook writes variables there, for later commands.
    if (const char* name = std::getenv("CLAUDE_ENV_FILE"))
        if (Fd file{::open(name, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600)})
            checked(::setenv("CLAUDE_ENV_FILE", pass_descriptor(std::move(file)).c_str(), 1), "cannot set a variable");
    return run_from_inside(
        {.kind = CommandRequest::Kind::hook, .command = {shell, "-c", line}, .shown = {shell, "-c", shown}});
}

}  // namespace

void set_hook(launcher::FenceSpec& spec, policy::AgentHook hook) {
    if (hook == policy::AgentHook::prefix) spec.environment["CLAUDE_CODE_SHELL_PREFIX"] = inner_program::hook;
    if (hook == policy::AgentHook::shell) stand_in_for_shells(spec);
}

std::optional<Ending> run_inner_program(std::string_view started_as, std::vector<std::string> arguments) {
    if (started_as.starts_with(inner_program::shells)) {
        arguments.insert(arguments.begin(), last_name(started_as));
        return run_as_shell(std::move(arguments));
    }
    if (started_as == inner_program::part)
        return run_from_inside({.kind = CommandRequest::Kind::part, .command = std::move(arguments)});
    if (started_as == inner_program::gpg) return Ending{run_as_gpg(arguments)};
    if (started_as == inner_program::server) return run_as_server(std::move(arguments));
    if (started_as == inner_program::hook) return run_as_prefix(fmt::format("{}", fmt::join(arguments, " ")));
    return std::nullopt;
}

}  // namespace postern::run
