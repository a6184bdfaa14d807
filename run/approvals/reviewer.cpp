#include "run/approvals/reviewer.hpp"

#include <fmt/core.h>
#include <sys/eventfd.h>

#include <csignal>
#include <thread>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace postern::run {
namespace {

Answer reviewed(const OutsideProgram& program, const OutsideProgram::Call& call) {
    try {
        const auto outcome = program.run(call);
        const auto said = trimmed(trimmed(outcome.output).empty() ? outcome.errors : outcome.output);
        const auto reason = printable(said.substr(0, limits::reviewer_reason_bytes));
        if (outcome.succeeded()) return {Choice::run, "reviewer", reason};
        return {
            Choice::no, "reviewer",
            fmt::format("the reviewer said no (exit {}){}{}", outcome.ending.code, reason.empty() ? "" : ": ", reason)};
    } catch (const std::exception& error) {
        return {Choice::no, "nobody", error.what()};
    }
}

// One call of the reviewer, on a thread so that traffic goes on. Destroying it ends the program.
class Review {
public:
    Review(proxy::EventLoop& loop, const OutsideProgram& program, OutsideProgram::Call call, const Reply& reply)
        : done_(checked(::eventfd(0, EFD_CLOEXEC), "cannot wait for the reviewer")) {
        watch_ = loop.when_readable(done_.get(), [this, reply] {
            thread_.join();
            reply(Answer(answer_));
        });
        thread_ = std::jthread([this, program, call = std::move(call)](std::stop_token stop) mutable {
            sigset_t all;
            ::sigfillset(&all);
            ::pthread_sigmask(SIG_BLOCK, &all, nullptr);
            call.stop = std::move(stop);
            answer_ = reviewed(program, call);
            ::eventfd_write(done_.get(), 1);
        });
    }

private:
    Fd done_;
    Answer answer_;
    proxy::EventLoop::Subscription watch_;
    std::jthread thread_;
};

}  // namespace

Answerer reviewer_answerer(proxy::EventLoop& loop, OutsideProgram program, std::chrono::seconds timeout,
                           policy::FileMode mode) {
    auto name = "the reviewer " + program.file().native();
    auto pose = [&loop, program = std::move(program), timeout, mode](const Question& question, const Reply& reply) {
        if (mode == policy::FileMode::full_access && !question.before_start) {
            throw Error("with --mode full-access the command could tamper with the reviewer, so use --request");
        }
        // Whoever poses the question keeps the time, and withdraws it well before this.
        OutsideProgram::Call call{.input = question.json(), .timeout = 2 * timeout, .keep_errors = true};
        return std::make_shared<Review>(loop, program, std::move(call), reply);
    };
    return {std::move(pose), timeout, std::move(name)};
}

}  // namespace postern::run
