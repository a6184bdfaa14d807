#include "launcher/calls/call.hpp"

#include <fmt/core.h>
#include <linux/openat2.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <climits>
#include <cstdlib>

#include "base/kernel_files.hpp"
#include "launcher/kernel/seccomp.hpp"

namespace postern::launcher {
namespace {

constexpr unsigned pidfd_of_thread = O_EXCL;  // PIDFD_THREAD, since Linux 6.9
constexpr std::size_t smallest_page = 4096;
constexpr std::size_t usual_path = 256;

Fd open_process(pid_t id, unsigned flags = 0) {
    return Fd(static_cast<int>(::syscall(SYS_pidfd_open, id, flags)));
}

Fd copy_descriptor(const Fd& process, int number) {
    return Fd(static_cast<int>(::syscall(SYS_pidfd_getfd, process.get(), number, 0)));
}

bool copy_memory(decltype(::process_vm_readv) copy, pid_t thread, std::uint64_t address, void* ours, std::size_t size) {
    const iovec here{ours, size};
    const iovec there{reinterpret_cast<void*>(address), size};  // NOLINT(performance-no-int-to-ptr)
    errno = EFAULT;                                             // for a copy that is cut short
    return copy(thread, &here, 1, &there, 1, 0) == static_cast<ssize_t>(size);
}

std::string thread_status(pid_t thread) {
    return read_kernel_file(fmt::format("/proc/{}/status", thread));
}

std::uint64_t status_field(const std::string& status, std::string_view name, int base) {
    const auto label = fmt::format("\n{}:", name);
    const auto at = status.find(label);
    return at == std::string::npos ? 0 : std::strtoull(&status[at + label.size()], nullptr, base);
}

// Programs reach a folder whose path is too long for a socket's address as /proc/self/fd/N.
std::optional<int> take_descriptor_prefix(std::string& path) {
    for (const std::string_view prefix : {"/proc/self/fd/", "/proc/thread-self/fd/", "/dev/fd/"}) {
        if (!path.starts_with(prefix)) continue;
        int number = 0;
        const auto [end, error] = std::from_chars(&path[prefix.size()], path.data() + path.size(), number);
        if (error != std::errc() || number < 0 || (*end != '/' && *end != '\0')) return std::nullopt;
        path = *end == '/' ? fmt::format(".{}", end) : "";
        return number;
    }
    return std::nullopt;
}

// Claude Code, for one, names files that way, so that their folder cannot be swapped meanwhile.
void start_at_named_folder(int& folder, std::string& path) {
    if (!path.starts_with("/proc/") && !path.starts_with("/dev/fd/")) return;
    auto rest = path;
    if (const auto named = take_descriptor_prefix(rest); named && rest.size() > 2) {
        folder = *named;
        path = rest.substr(std::min(rest.find_first_not_of('/', 1), rest.size()));
    }
}

}  // namespace

Call::Call(const seccomp_notif& notice, CallWorker& worker)
    : notice_(&notice), worker_(&worker), number_(native_number(notice.data)) {}

pid_t Call::process() const {
    return static_cast<pid_t>(status_field(thread_status(thread()), "Tgid", 10));
}

bool Call::read(std::uint64_t address, void* into, std::size_t size) const {
    return copy_memory(::process_vm_readv, thread(), address, into, size);
}

bool Call::write(std::uint64_t address, const void* from, std::size_t size) const {
    return is_waiting() && copy_memory(::process_vm_writev, thread(), address, const_cast<void*>(from), size);
}

// A page at a time, since the next one may not be mapped.
std::optional<std::string> Call::path_argument(std::size_t index) const {
    if (last_path_ && last_path_->first == index) return last_path_->second;
    std::string text;
    std::array<char, smallest_page> page;  // NOLINT(*-member-init): read() fills what is used
    while (text.size() < PATH_MAX) {
        const auto address = argument(index) + text.size();
        const std::size_t rest_of_page = page.size() - address % page.size();
        const std::string_view part(page.data(), text.empty() ? std::min(rest_of_page, usual_path) : rest_of_page);
        if (!read(address, page.data(), part.size())) return std::nullopt;
        const auto end = part.find('\0');
        text += part.substr(0, end);
        if (end != std::string_view::npos && text.size() < PATH_MAX)
            return last_path_.emplace(index, std::move(text)).second;
    }
    errno = ENAMETOOLONG;
    return std::nullopt;
}

// A pidfd whose thread has ended fails, even if another has its id by now.
Fd Call::descriptor(int number) const {
    if (number == AT_FDCWD) return Fd(::open(link_to(number).c_str(), O_PATH | O_CLOEXEC));
    if (worker_->known_thread == thread())
        if (Fd copy = copy_descriptor(worker_->pidfd, number)) return copy;
    Fd owner = open_process(thread(), pidfd_of_thread);
    if (!owner) owner = open_process(thread());
    if (owner) {
        worker_->known_thread = thread();
        worker_->pidfd = std::move(owner);
        return copy_descriptor(worker_->pidfd, number);
    }
    owner = open_process(process());  // which may outlive the thread, and so is not kept
    return owner ? copy_descriptor(owner, number) : Fd();
}

std::string Call::link_to(int number) const {
    return number == AT_FDCWD ? fmt::format("/proc/{}/cwd", thread()) : fmt::format("/proc/{}/fd/{}", thread(), number);
}

int Call::add_descriptor(const Fd& file, bool close_on_exec) const {
    seccomp_notif_addfd addition{.id = notice_->id,
                                 .srcfd = static_cast<std::uint32_t>(file.get()),
                                 .newfd_flags = close_on_exec ? std::uint32_t{O_CLOEXEC} : 0};
    return ::ioctl(worker_->listener->get(), SECCOMP_IOCTL_NOTIF_ADDFD, &addition);
}

bool Call::set_descriptor(std::uint32_t number, const Fd& file) const {
    seccomp_notif_addfd addition{.id = notice_->id,
                                 .flags = SECCOMP_ADDFD_FLAG_SETFD,
                                 .srcfd = static_cast<std::uint32_t>(file.get()),
                                 .newfd = number};
    return ::ioctl(worker_->listener->get(), SECCOMP_IOCTL_NOTIF_ADDFD, &addition) >= 0;
}

// Other links of /proc would lead to this process's own descriptors.
Fd Call::open(int folder, const std::string& path, int flags) const {
    auto rest = path;
    const auto named = take_descriptor_prefix(rest);
    Fd start;
    if (!rest.starts_with('/')) {
        start = descriptor(named.value_or(folder));
        if (!start) return {};
    }
    if (named && rest.empty()) return Fd(::open(descriptor_path(start.get()).c_str(), flags | O_CLOEXEC));
    open_how how{static_cast<unsigned>(flags | O_CLOEXEC), 0, RESOLVE_NO_MAGICLINKS};
    return Fd(static_cast<int>(::syscall(SYS_openat2, start ? start.get() : AT_FDCWD, rest.c_str(), &how, sizeof how)));
}

std::string Call::seen_from_here(int folder, std::string path) const {
    start_at_named_folder(folder, path);
    return path.starts_with('/') ? path : link_to(folder) + '/' + path;
}

std::optional<std::string> Call::absolute(int folder, std::string path) const {
    start_at_named_folder(folder, path);
    if (path.starts_with('/')) return path;
    std::string name(PATH_MAX, '\0');
    const auto size = ::readlink(link_to(folder).c_str(), name.data(), name.size());
    if (size <= 0) return std::nullopt;
    name.resize(static_cast<std::size_t>(size));
    return name + (name.ends_with('/') || path.empty() ? "" : "/") + path;
}

bool Call::is_waiting() const {
    auto id = notice_->id;
    return ::ioctl(worker_->listener->get(), SECCOMP_IOCTL_NOTIF_ID_VALID, &id) == 0;
}

// The kernel gives a signal for the whole process to its main thread, unless that blocks it.
bool Call::has_signal() const {
    const auto status = thread_status(thread());
    const bool is_main = status_field(status, "Tgid", 10) == notice_->pid;
    const auto pending = status_field(status, "SigPnd", 16) | (is_main ? status_field(status, "ShdPnd", 16) : 0);
    return (pending & ~status_field(status, "SigBlk", 16)) != 0;
}

void Call::step_aside(const std::function<void()>& slow) const {
    will_take_long();
    worker_->turn.unlock();
    slow();
    worker_->turn.lock();
}

bool can_inspect(pid_t child, int open) {
    int copy = 0;
    const auto address = reinterpret_cast<std::uintptr_t>(&smallest_page);
    return copy_memory(::process_vm_readv, child, address, &copy, sizeof copy) &&
           copy_descriptor(open_process(child), open);
}

}  // namespace postern::launcher
