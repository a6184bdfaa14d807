#include "launcher/kernel/socket_broker.hpp"

#include <fmt/core.h>
#include <linux/sockios.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/un.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "base/error.hpp"
#include "base/kernel_files.hpp"
#include "base/paths/path_resolver.hpp"
#include "base/paths/regions.hpp"
#include "base/process/process_setup.hpp"
#include "base/process/signals.hpp"
#include "launcher/kernel/seccomp.hpp"

namespace postern::launcher {
namespace {

constexpr unsigned long open_bound_file = SIOCPROTOPRIVATE;  // SIOCUNIXFILE, whose header clashes with <sys/un.h>

struct CopiedAddress {
    sockaddr_storage bytes{};
    char terminator = '\0';
    socklen_t size = 0;

    const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&bytes); }
    char* unix_path() { return reinterpret_cast<char*>(&bytes) + offsetof(sockaddr_un, sun_path); }

    // An abstract name, which starts with a zero, belongs to the fence's own network.
    bool names_a_file() { return bytes.ss_family == AF_UNIX && *unix_path() != '\0'; }
};

// These two leave errno set if they fail.
Fd copy_socket(const seccomp_notif& call) {
    constexpr std::string_view label = "\nTgid:";
    const auto status = read_kernel_file(fmt::format("/proc/{}/status", call.pid));
    const auto at = status.find(label);
    const auto leader = at == std::string::npos ? 0 : std::strtol(&status[at + label.size()], nullptr, 10);
    const Fd process(static_cast<int>(::syscall(SYS_pidfd_open, leader, 0)));
    return Fd(static_cast<int>(::syscall(SYS_pidfd_getfd, process.get(), call.data.args[0], 0)));
}

bool copy_address(const seccomp_notif& call, CopiedAddress& address) {
    address.size = static_cast<socklen_t>(call.data.args[2]);
    errno = EINVAL;
    if (address.size > sizeof address.bytes) return false;
    const iovec here{&address.bytes, address.size};
    const iovec there{reinterpret_cast<void*>(call.data.args[1]), address.size};  // NOLINT(performance-no-int-to-ptr)
    return ::process_vm_readv(static_cast<pid_t>(call.pid), &here, 1, &there, 1, 0) ==
           static_cast<ssize_t>(address.size);
}

void answer_call(const Fd& calls, const seccomp_notif& call, int error, unsigned flags = 0) {
    seccomp_notif_resp answer{.id = call.id, .error = -error, .flags = flags};
    ::ioctl(calls.get(), SECCOMP_IOCTL_NOTIF_SEND, &answer);  // fails if the caller was killed meanwhile
}

// A call that can wait gets a process of its own: the server that it waits for may need the broker too.
void connect_and_answer(const Fd& calls, const seccomp_notif& call, const Fd& socket, const CopiedAddress& address) {
    const bool can_wait = (::fcntl(socket.get(), F_GETFL) & O_NONBLOCK) == 0;
    const auto worker = can_wait ? ::syscall(SYS_clone, SIGCHLD, nullptr, nullptr, nullptr, nullptr) : 0;
    if (worker > 0) return;
    answer_call(calls, call, worker == 0 && ::connect(socket.get(), address.get(), address.size) == 0 ? 0 : errno);
    if (can_wait && worker == 0) ::syscall(SYS_exit_group, 0);
}

}  // namespace

SocketBroker::SocketBroker(const std::vector<std::string>& allowed) {
    for (const auto& path : allowed) {
        admit(open_without_links(path, O_PATH));
        for (const auto& name : names_in_folder(path)) admit(open_without_links(join_path(path, name), O_PATH));
    }
}

void SocketBroker::serve(const Fd& calls) {
    prepare_to_serve();
    set_disposition(SIGCHLD, SIG_IGN);
    for (;;) {
        seccomp_notif call{};
        if (::ioctl(calls.get(), SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) {
            if (errno != ENOENT && errno != EINTR) throw_errno("cannot take the command's calls");
        } else if (is_listen_call(call.data)) {
            note_listener(calls, call);
        } else {
            connect_for(calls, call);
        }
    }
}

void SocketBroker::admit(Fd file) {
    struct stat status{};
    if (::fstat(file.get(), &status) != 0 || !S_ISSOCK(status.st_mode)) return;
    std::erase_if(files_, [](const auto& known) {
        struct stat now{};
        return ::fstat(known.second.get(), &now) == 0 && now.st_nlink == 0;
    });
    files_.try_emplace({status.st_dev, status.st_ino}, std::move(file));
}

// Empty on failure, with errno set.
Fd SocketBroker::admitted_file(pid_t thread, const char* path) const {
    const Fd folder(::open(fmt::format("/proc/{}/cwd", thread).c_str(), O_PATH));
    Fd file(::openat(folder.get(), path, O_PATH));
    struct stat status{};
    if (!file || ::fstat(file.get(), &status) != 0) return {};
    if (files_.contains({status.st_dev, status.st_ino})) return file;
    errno = S_ISSOCK(status.st_mode) ? EACCES : ECONNREFUSED;
    return {};
}

// The kernel gives the file only for a Unix socket of the fence's own network.
void SocketBroker::note_listener(const Fd& calls, const seccomp_notif& call) {
    if (const Fd socket = copy_socket(call)) admit(Fd(::ioctl(socket.get(), open_bound_file, nullptr)));
    answer_call(calls, call, 0, SECCOMP_USER_NOTIF_FLAG_CONTINUE);
}

void SocketBroker::connect_for(const Fd& calls, const seccomp_notif& call) const {
    CopiedAddress address;
    const Fd socket = copy_socket(call);
    bool ready = socket && copy_address(call, address);
    Fd file;
    if (ready && address.names_a_file()) {
        file = admitted_file(static_cast<pid_t>(call.pid), address.unix_path());
        ready = static_cast<bool>(file);
    }
    if (!ready) {
        answer_call(calls, call, errno);
        return;
    }
    if (file) {
        const auto path = descriptor_path(file.get());
        std::memcpy(address.unix_path(), path.c_str(), path.size() + 1);
        address.size = sizeof(sockaddr_un);
    }
    connect_and_answer(calls, call, socket, address);
}

}  // namespace postern::launcher
