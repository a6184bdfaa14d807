#include "launcher/calls/call_service.hpp"

#include <poll.h>
#include <sys/ioctl.h>

#include <cerrno>
#include <cstring>
#include <system_error>
#include <thread>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/process/process_setup.hpp"
#include "launcher/kernel/capabilities.hpp"

namespace postern::launcher {
namespace {

// Since Linux 6.6: the caller hands its processor straight to the thread that takes the call, and back.
constexpr unsigned long set_listener_flags = SECCOMP_IOW(4, std::uint64_t);
constexpr unsigned long wake_in_step = 1;

bool is_caught(const Trap& trap, const Call& call) {
    const auto argument = static_cast<std::uint32_t>(call.argument(trap.argument));
    if (trap.number != call.number()) return false;
    return trap.equals ? argument == *trap.equals : trap.any_bits == 0 || (argument & trap.any_bits) != 0;
}

bool is_same_call(const seccomp_notif& one, const seccomp_notif& other) {
    return one.pid == other.pid && std::memcmp(&one.data, &other.data, sizeof one.data) == 0;
}

template <typename Handling>
Answer unless_thrown(Answer otherwise, const Handling& handling) {
    try {
        return handling();
    } catch (const std::exception&) {
        return otherwise;
    }
}

}  // namespace

void CallService::decide(Trap trap, Decider decider) {
    deciders_.push_back({trap, std::move(decider)});
}

void CallService::observe(Trap trap, Observer observer) {
    observers_.push_back({trap, std::move(observer)});
}

std::vector<Trap> CallService::traps() const {
    std::vector<Trap> all;
    all.reserve(deciders_.size() + observers_.size());
    for (const auto& entry : deciders_) all.push_back(entry.trap);
    for (const auto& entry : observers_) all.push_back(entry.trap);
    return all;
}

void CallService::start(Fd listener, bool as_guest) {
    listener_ = std::move(listener);
    as_guest_ = as_guest;
    can_restart_ = handled_calls_can_restart();
    prepare_to_serve();
    ::ioctl(listener_.get(), set_listener_flags, wake_in_step);  // only slower without
    if (!add_thread()) throw Error("cannot start a thread in the fence: raise the limit on processes");
}

bool CallService::add_thread() {
    ++spare_;
    try {
        std::thread([this] { serve(); }).detach();
    } catch (const std::system_error&) {
        --spare_;
        return false;
    }
    ++threads_;
    return true;
}

// The kernel wakes every thread that waits for a call, so just one does. An exception ends the process, and the fence
// with it.
void CallService::serve() {
    lower_capabilities(as_guest_);
    std::unique_lock listening(listening_, std::defer_lock);
    CallWorker worker{&listener_, {turn_, std::defer_lock}, [&] { hand_over(listening); }};
    for (;;) {
        if (!listening) {
            listening.lock();
            --spare_;
        }
        seccomp_notif notice{};
        if (::ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_RECV, &notice) != 0) {
            if (errno != ENOENT && errno != EINTR) throw_errno("cannot take the command's calls");
            if (has_no_callers()) return;
            continue;
        }
        handle(notice, worker);
        if (!listening) ++spare_;
    }
}

// Until a call has been taken, a signal can interrupt it, even one that would not have waited. So no thread waits for
// anything else while it is the one that listens.
void CallService::hand_over(std::unique_lock<std::mutex>& listening) {
    if (!listening) return;
    if (spare_ == 0 && threads_ < limits::waiting_calls) add_thread();  // or else the first to be done listens
    listening.unlock();
}

// A call that a signal restarted after it was made for the caller is not made twice.
void CallService::handle(const seccomp_notif& notice, CallWorker& worker) {
    if (!worker.turn.try_lock()) {
        worker.hand_over();
        worker.turn.lock();
    }
    const bool is_restarted = undelivered_ && is_same_call(undelivered_->first, notice);
    const auto result = is_restarted ? undelivered_->second : answer(Call(notice, worker));
    if (undelivered_ && undelivered_->first.pid == notice.pid) undelivered_.reset();
    if (!can_restart_) worker.turn.unlock();
    seccomp_notif_resp response{notice.id, result.value, -result.error,
                                result.proceeds ? std::uint32_t{SECCOMP_USER_NOTIF_FLAG_CONTINUE} : 0};
    const bool is_delivered = ::ioctl(listener_.get(), SECCOMP_IOCTL_NOTIF_SEND, &response) == 0;
    if (!can_restart_) return;
    const bool is_made = !result.proceeds && result.error == 0 && result.value == 0;
    if (!is_delivered && is_made) undelivered_.emplace(notice, result);
    worker.turn.unlock();
}

bool CallService::has_no_callers() const {
    pollfd state{listener_.get(), POLLIN};
    return ::poll(&state, 1, 0) > 0 && (state.revents & POLLHUP) != 0;
}

Answer CallService::answer(const Call& call) const {
    for (const auto& entry : deciders_) {
        if (!is_caught(entry.trap, call)) continue;
        const auto result = unless_thrown(Answer::fail(EIO), [&] { return entry.handler(call); });
        if (!result.proceeds) return result;
    }
    for (const auto& entry : observers_) {
        if (!is_caught(entry.trap, call)) continue;
        unless_thrown(Answer::proceed(), [&] {
            entry.handler(call);
            return Answer::proceed();
        });
    }
    return Answer::proceed();
}

}  // namespace postern::launcher
