#include "base/process/captured_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/handle.hpp"
#include "base/kernel_files.hpp"
#include "base/limits.hpp"
#include "base/process/exec.hpp"
#include "base/process/process_tree.hpp"

namespace postern {
namespace {

// A file, so that a program which reads none of it cannot block postern or raise SIGPIPE.
Fd input_file(std::string_view text) {
    Fd file(checked(::memfd_create("input", MFD_CLOEXEC), "cannot make a program's input"));
    write_all(file.get(), text, "a program's input");
    ::lseek(file.get(), 0, SEEK_SET);
    return file;
}

// It stays in postern's process group, so that it can ask for a passphrase on the terminal and Ctrl-C reaches it.
pid_t spawn_outside(const char* file, const ExecList& arguments, const ExecList& environment,
                    const std::array<int, 3>& standard) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    const Handle<posix_spawn_file_actions_t, posix_spawn_file_actions_destroy> own_actions(&actions);
    for (int number = 0; number < 3; ++number) posix_spawn_file_actions_adddup2(&actions, standard[number], number);
    posix_spawn_file_actions_addclosefrom_np(&actions, 3);
    posix_spawn_file_actions_addchdir_np(&actions, "/");

    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    const Handle<posix_spawnattr_t, posix_spawnattr_destroy> own_attributes(&attributes);
    sigset_t signals;
    sigemptyset(&signals);
    posix_spawnattr_setsigmask(&attributes, &signals);
    sigaddset(&signals, SIGPIPE);
    posix_spawnattr_setsigdefault(&attributes, &signals);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

    pid_t pid = 0;
    const int code = ::posix_spawn(&pid, file, &actions, &attributes, arguments.get(), environment.get());
    if (code != 0) throw Error(exec_failure(file, code));
    return pid;
}

// Reads what is there now, into room that was reserved, so that no copy of a secret is left in freed memory.
void drain_output(Fd& pipe, std::string& text, const std::string& name) {
    constexpr std::size_t step = 4096;
    text.reserve(limits::outside_program_output + step);
    while (pipe) {
        const auto size = text.size();
        text.resize(size + step);
        const auto count = ::read(pipe.get(), &text[size], step);
        text.resize(size + std::max<ssize_t>(count, 0));
        if (text.size() > limits::outside_program_output) {
            ::explicit_bzero(text.data(), text.size());
            throw Error(fmt::format("{} printed more than {} bytes", name, limits::outside_program_output));
        }
        if (count == 0) pipe.reset();
        if (count < 0) return;
    }
}

}  // namespace

OutsideChild::OutsideChild(const std::filesystem::path& file, const std::vector<std::string>& arguments,
                           const Environment& environment, const std::array<int, 3>& standard)
    : pid_(spawn_outside(file.c_str(), ExecList(arguments), ExecList(environment), standard)) {}

OutsideChild::~OutsideChild() {
    if (pid_ != 0) finish(true);
}

Fd OutsideChild::watch() const {
    return Fd(static_cast<int>(checked(::syscall(SYS_pidfd_open, pid_, 0), "pidfd_open")));
}

Ending OutsideChild::finish(bool by_force) {
    if (by_force) kill_with_descendants(pid_);
    int status = W_EXITCODE(0, SIGKILL);  // a status that cannot be had is no success
    TEMP_FAILURE_RETRY(::waitpid(pid_, &status, 0));
    pid_ = 0;
    return Ending::from_wait_status(status);
}

OutsideProgram::Outcome run_captured(const std::filesystem::path& file, const std::vector<std::string>& arguments,
                                     const Environment& environment, const OutsideProgram::Call& call) {
    using Clock = std::chrono::steady_clock;
    const auto deadline = Clock::now() + call.timeout;
    const Fd input = input_file(call.input);
    Pipe output;
    Pipe errors;
    OutsideChild child(file, arguments, environment,
                       {input.get(), output.in.get(), call.keep_errors ? errors.in.get() : STDERR_FILENO});
    for (auto* pipe : {&output, &errors}) {
        pipe->in.reset();
        ::fcntl(pipe->out.get(), F_SETFL, O_NONBLOCK);
    }
    const OrphanGuard guard(child.pid());
    const Fd ended = child.watch();
    const Fd stopped(checked(::eventfd(0, EFD_CLOEXEC), "eventfd"));
    const std::stop_callback on_stop(call.stop, [&] { ::eventfd_write(stopped.get(), 1); });

    // Its end counts, not its pipes': it may leave an agent behind that keeps them open.
    OutsideProgram::Outcome outcome;
    for (bool running = true; running && !outcome.timed_out;) {
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
        std::array<pollfd, 4> waits{
            {{ended.get(), POLLIN}, {stopped.get(), POLLIN}, {output.out.get(), POLLIN}, {errors.out.get(), POLLIN}}};
        ::poll(waits.data(), waits.size(), static_cast<int>(std::clamp<std::int64_t>(left, 0, 60'000)));
        drain_output(output.out, outcome.output, arguments.front());
        if (errors.out && waits[3].revents != 0) drain_output(errors.out, outcome.errors, arguments.front());
        running = waits[0].revents == 0;
        outcome.timed_out = running && (left <= 0 || waits[1].revents != 0);
    }
    outcome.ending = child.finish(outcome.timed_out);
    return outcome;
}

}  // namespace postern
