#include "launcher/kernel/terminal.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>

#include <algorithm>
#include <cerrno>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/process/signals.hpp"

namespace postern::launcher {
namespace {

Fd open_controlling_terminal() {
    return Fd(::open("/dev/tty", O_RDONLY | O_NONBLOCK | O_CLOEXEC));
}

}  // namespace

void adopt_terminal(int terminal, const std::vector<int>& inherited) {
    for (const int descriptor : inherited)
        if (::isatty(descriptor)) checked(::dup2(terminal, descriptor), "cannot give the command its terminal");
    checked(::setsid(), "cannot start a session");
    checked(::ioctl(terminal, TIOCSCTTY, 0), "cannot give the command its terminal");
}

void take_foreground(int terminal) {
    checked(::setpgid(0, 0), "cannot start a process group");
    checked(::tcsetpgrp(terminal, ::getpgrp()), "cannot put the command in the foreground");
}

bool is_in_foreground() {
    return ::tcgetpgrp(open_controlling_terminal().get()) == ::getpgrp();
}

bool needs_own_group(const std::vector<std::string>& arguments) {
    const auto name = '/' + arguments.front();
    const auto is_plain_option = [](const std::string& word) { return word == "-i" || word == "-l"; };
    return (name.ends_with("/sh") || name.ends_with("/dash") || name.ends_with("/ash")) &&
           std::all_of(arguments.begin() + 1, arguments.end(), is_plain_option) &&
           ::tcgetpgrp(STDIN_FILENO) == ::getpgrp();
}

void reclaim_abandoned_terminal() {
    const Fd terminal = open_controlling_terminal();
    const pid_t group = terminal ? ::tcgetpgrp(terminal.get()) : -1;
    if (group <= 1 || ::kill(-group, 0) == 0 || errno != ESRCH) return;
    change_mask(SIG_BLOCK, SIGTTOU);
    ::tcsetpgrp(terminal.get(), ::getpgrp());
    change_mask(SIG_UNBLOCK, SIGTTOU);
}

}  // namespace postern::launcher
