#include "launcher/kernel/descriptors.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/fd.hpp"
#include "base/paths/path_resolver.hpp"
#include "launcher/refusal.hpp"

namespace postern::launcher {
namespace {

int socket_option(int socket, int option) {
    int value = -1;
    socklen_t size = sizeof value;
    checked(::getsockopt(socket, SOL_SOCKET, option, &value, &size), "cannot examine an inherited socket");
    return value;
}

// Node and systemd use these where others use pipes. Any other socket could be pointed somewhere else.
bool is_connected_unix_stream(int socket) {
    sockaddr_storage peer{};
    socklen_t size = sizeof peer;
    return socket_option(socket, SO_DOMAIN) == AF_UNIX && socket_option(socket, SO_TYPE) != SOCK_DGRAM &&
           ::getpeername(socket, reinterpret_cast<sockaddr*>(&peer), &size) == 0;
}

// From a folder's descriptor, every path is reached as it is outside.
bool leads_out(int descriptor, int number) {
    struct stat status{};
    checked(::fstat(descriptor, &status), "fstat");
    if (S_ISDIR(status.st_mode) || (checked(::fcntl(descriptor, F_GETFL), "fcntl") & O_PATH) != 0) return true;
    return S_ISSOCK(status.st_mode) && (number > STDERR_FILENO || !is_connected_unix_stream(descriptor));
}

}  // namespace

std::vector<int> close_leaking_descriptors(const std::vector<int>& kept) {
    constexpr std::array standard_names{"stdin", "stdout", "stderr"};
    const auto names = names_in_folder("/proc/self/fd");
    require(!names.empty(), FenceStep::proc, "cannot list /proc/self/fd");
    std::vector<int> inherited;
    for (const auto& name : names) {
        const int descriptor = std::stoi(name);
        const int flags = ::fcntl(descriptor, F_GETFD);
        if (flags < 0 || std::ranges::find(kept, descriptor) != kept.end()) continue;
        const bool is_own = (flags & FD_CLOEXEC) != 0;
        if (!is_own && !leads_out(descriptor, descriptor))
            inherited.push_back(descriptor);
        else if (descriptor > STDERR_FILENO)
            ::close(descriptor);
        else if (!is_own)
            throw Error(
                fmt::format("{} is a network socket or a folder, which would lead out of the fence: "
                            "put `cat` and a pipe in between",
                            standard_names.at(descriptor)));
    }
    return inherited;
}

void replace_inherited(std::vector<int>& inherited, std::vector<Fd> others, const std::vector<int>& numbers) {
    const Fd null(checked(::open("/dev/null", O_RDONLY | O_CLOEXEC), "cannot open /dev/null"));
    for (const int descriptor : std::exchange(inherited, {}))
        checked(::dup3(null.get(), descriptor, O_CLOEXEC), "cannot close a descriptor");
    for (auto& other : others) {
        if (leads_out(other.get(), numbers.at(inherited.size())))
            throw Error("a network socket or a folder cannot be passed to a command");
        inherited.push_back(other.release());
    }
}

void withhold_descriptor(int descriptor, std::vector<int>& inherited) {
    if (descriptor == STDIN_FILENO && ::isatty(descriptor) == 0)
        checked(::dup2(Fd(::open("/dev/null", O_RDONLY)).get(), descriptor), "cannot replace stdin");
    if (descriptor > STDERR_FILENO && std::erase(inherited, descriptor) > 0) ::close(descriptor);
}

}  // namespace postern::launcher
