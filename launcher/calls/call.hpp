#pragma once

#include <fcntl.h>
#include <linux/seccomp.h>
#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "base/fd.hpp"

namespace postern::launcher {

// What one of the threads that answer calls brings to each.
struct CallWorker {
    const Fd* listener = nullptr;
    std::unique_lock<std::mutex> turn;  // to run a handler
    std::function<void()> hand_over;    // has another thread take the next calls

    // Of the latest caller whose descriptors were needed. Opening one costs more than the rest of a connect().
    pid_t known_thread = 0;
    Fd pidfd;
};

// A system call of the command's that waits for its answer. Whatever fails here leaves errno set.
//
// The caller's other threads can change its memory and descriptors at any time. So a handler that decides acts on its
// own copies, and never lets a call proceed because of what it has read.
class Call {
public:
    Call(const seccomp_notif& notice, CallWorker& worker);

    long number() const { return number_; }  // SYS_…, for 32-bit callers too
    std::uint64_t argument(std::size_t index) const { return notice_->data.args[index]; }
    int int_argument(std::size_t index) const { return static_cast<int>(argument(index)); }

    // As the fence numbers them.
    pid_t thread() const { return static_cast<pid_t>(notice_->pid); }
    pid_t process() const;

    bool read(std::uint64_t address, void* into, std::size_t size) const;
    bool write(std::uint64_t address, const void* from, std::size_t size) const;

    // The string that an argument points to, of at most PATH_MAX bytes. Handlers that ask in turn share one copy.
    std::optional<std::string> path_argument(std::size_t index) const;

    // A copy of one of the caller's descriptors. AT_FDCWD gives its working folder.
    Fd descriptor(int number) const;

    // Gives the caller a copy of `file`, and returns its number there, or -1.
    int add_descriptor(const Fd& file, bool close_on_exec) const;

    // The same at a given number, in place of what is there.
    bool set_descriptor(std::uint32_t number, const Fd& file) const;

    // The link in /proc that leads to what descriptor() would copy.
    std::string link_to(int number) const;

    // Opens `path` as the caller's openat(folder, …) would. Of the links in /proc, only /proc/self/fd/N is followed.
    Fd open(int folder, const std::string& path, int flags = O_PATH) const;

    // A path that leads this process where `path` leads the caller.
    std::string seen_from_here(int folder, std::string path) const;

    // `path` behind the name of the caller's `folder`, unless it is absolute. Links and ".." stay in it.
    std::optional<std::string> absolute(int folder, std::string path) const;

    // False once the caller is gone, after which its id may be another's. Ask between reading and acting.
    bool is_waiting() const;

    // Whether a signal would have interrupted the call, had the kernel been making it.
    bool has_signal() const;

    // Say so before anything slow. Other calls are then taken meanwhile, after which no signal interrupts them.
    void will_take_long() const { worker_->hand_over(); }

    // Also lets them be handled while `slow` runs, which must therefore touch nothing that handlers share.
    void step_aside(const std::function<void()>& slow) const;

private:
    const seccomp_notif* notice_;
    CallWorker* worker_;
    long number_;
    mutable std::optional<std::pair<std::size_t, std::string>> last_path_;
};

// Whether this machine lets us read the memory and descriptors of `child`, a fork of this process that has `open` too.
bool can_inspect(pid_t child, int open);

}  // namespace postern::launcher
