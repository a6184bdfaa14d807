#include "launcher/kernel/caller.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "base/error.hpp"
#include "base/process/signals.hpp"
#include "launcher/kernel/descriptors.hpp"

namespace postern::launcher {

Caller Caller::of_this_process() {
    std::error_code error;
    Caller caller{std::filesystem::current_path(error), close_leaking_descriptors({})};
    if (error) throw Error("cannot tell what the current folder is: " + error.message());
    for (int signal = 1; signal < NSIG; ++signal)
        if (struct sigaction action{}; ::sigaction(signal, nullptr, &action) == 0 && action.sa_handler == SIG_IGN)
            caller.ignored_signals.push_back(signal);
    caller.umask = ::umask(0);
    ::umask(caller.umask);
    return caller;
}

void Caller::pass_to_command(const std::vector<int>& descriptors) const {
    constexpr std::string_view problem = "cannot give the command its descriptors";
    const int clear = numbers.empty() ? 0 : std::ranges::max(numbers) + 1;
    std::vector<int> moved;
    moved.reserve(descriptors.size());
    for (const int descriptor : descriptors)
        moved.push_back(checked(::fcntl(descriptor, F_DUPFD_CLOEXEC, clear), problem));
    for (std::size_t index = 0; index < moved.size(); ++index)
        checked(::dup2(moved[index], numbers.at(index)), problem);
    for (int signal = 1; signal < NSIG; ++signal)
        set_disposition(signal, std::ranges::count(ignored_signals, signal) > 0 ? SIG_IGN : SIG_DFL);
    ::umask(umask);
}

}  // namespace postern::launcher
