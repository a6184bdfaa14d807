#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/fd.hpp"
#include "launcher/calls/call.hpp"
#include "launcher/kernel/seccomp.hpp"

namespace postern::launcher {

struct Answer {
    bool proceeds = false;
    int error = 0;
    std::int64_t value = 0;

    // The kernel makes the call as if nobody had looked. Only for calls that are safe whatever their arguments.
    static Answer proceed() { return {true}; }
    static Answer fail(int error) { return {false, error}; }
    static Answer succeed(std::int64_t value = 0) { return {false, 0, value}; }
};

// Answers the system calls that the command's seccomp filter traps. A process can have only one such listener, so
// whatever needs a call registers here.
//
// It runs on threads of the fence's first process, which the command can neither signal nor trace. They see the
// command's mounts and have its capabilities (see AllCapabilities), but no Landlock. Handlers run one at a time.
class CallService {
public:
    using Decider = std::function<Answer(const Call&)>;
    using Observer = std::function<void(const Call&)>;

    // The first answer other than proceed() counts. If `decider` throws, the call fails with EIO.
    // Where the machine has no listener the call is not trapped, so the fence must hold without `decider`.
    void decide(Trap trap, Decider decider);

    // Observers see the calls that no decider has answered. The call goes on even if `observer` throws.
    void observe(Trap trap, Observer observer);

    // Words for the opening line, should the machine have no listener: "refused writes go unnamed".
    void if_unavailable(std::string loss) { losses_.push_back(std::move(loss)); }

    std::vector<Trap> traps() const;
    const std::vector<std::string>& losses() const { return losses_; }

    // Starts to answer, until the process ends. Nothing may be registered or forked afterwards.
    void start(Fd listener, bool as_guest);

    // Waits for the handler that is at work, and lets no other begin.
    void stop() { turn_.lock(); }

private:
    template <typename Handler>
    struct Entry {
        Trap trap;
        Handler handler;
    };

    bool add_thread();
    void serve();
    void hand_over(std::unique_lock<std::mutex>& listening);
    void handle(const seccomp_notif& notice, CallWorker& worker);
    bool has_no_callers() const;
    Answer answer(const Call& call) const;

    std::vector<Entry<Decider>> deciders_;
    std::vector<Entry<Observer>> observers_;
    std::vector<std::string> losses_;
    Fd listener_;
    bool as_guest_ = false;
    bool can_restart_ = false;
    std::mutex listening_;  // whoever has it takes the next call
    std::mutex turn_;
    std::optional<std::pair<seccomp_notif, Answer>> undelivered_;
    std::atomic<unsigned> threads_ = 0;
    std::atomic<unsigned> spare_ = 0;  // threads that wait for `listening_`, or are about to
};

}  // namespace postern::launcher
