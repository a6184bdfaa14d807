#pragma once

#include <coroutine>
#include <exception>
#include <functional>
#include <optional>
#include <utility>

namespace postern::proxy {

template <typename Value>
struct TaskValue {
    std::optional<Value> value;
    void return_value(Value result) { value = std::move(result); }
    Value take() { return std::move(*value); }
};

template <>
struct TaskValue<void> {
    void return_void() {}
    void take() {}
};

// A coroutine that belongs to whoever holds it. Destroying it stops it, and all that it is waiting for, where they
// stand: that is how every time limit and every hang-up cancels a lookup, a dial or a handshake.
template <typename Value = void>
class [[nodiscard]] Task {
public:
    struct promise_type : TaskValue<Value> {  // NOLINT(readability-identifier-naming): the language's name
        struct Finish : std::suspend_always {
            std::coroutine_handle<> await_suspend(std::coroutine_handle<promise_type> self) noexcept {
                if (self.promise().on_done) self.promise().on_done();
                return self.promise().waiter;
            }
        };

        Task get_return_object() { return Task(std::coroutine_handle<promise_type>::from_promise(*this)); }
        std::suspend_always initial_suspend() { return {}; }
        Finish final_suspend() noexcept { return {}; }
        void unhandled_exception() { error = std::current_exception(); }

        std::coroutine_handle<> waiter = std::noop_coroutine();
        std::function<void()> on_done;
        std::exception_ptr error;
    };

    Task() = default;
    Task(Task&& other) noexcept : frame_(std::exchange(other.frame_, {})) {}
    Task& operator=(Task&& other) noexcept {
        const Task old(std::exchange(frame_, std::exchange(other.frame_, {})));
        return *this;
    }
    ~Task() {
        if (frame_) frame_.destroy();
    }

    // Runs it beside the caller. `on_done` must not destroy the task.
    void start(std::function<void()> on_done = {}) {
        frame_.promise().on_done = std::move(on_done);
        frame_.resume();
    }

    bool done() const { return frame_ && frame_.done(); }

    // What it returned or threw.
    Value result() {
        if (frame_.promise().error) std::rethrow_exception(frame_.promise().error);
        return frame_.promise().take();
    }

    bool await_ready() const { return false; }
    std::coroutine_handle<> await_suspend(std::coroutine_handle<> waiter) {
        frame_.promise().waiter = waiter;
        return frame_;
    }
    Value await_resume() { return result(); }

private:
    explicit Task(std::coroutine_handle<promise_type> frame) : frame_(frame) {}

    std::coroutine_handle<promise_type> frame_;
};

}  // namespace postern::proxy
