#include "run/token_calls/token_calls.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <functional>
#include <utility>

#include "base/files.hpp"
#include "base/kernel_files.hpp"
#include "base/limits.hpp"
#include "base/say.hpp"
#include "launcher/init/archive.hpp"
#include "proxy/io/wakeup.hpp"
#include "proxy/route/refusal.hpp"
#include "run/token_calls/whole_request.hpp"
#include "secrets/logins/minted.hpp"

namespace postern::run {
namespace {

// No other field of the reply is passed on: a cookie would be one more credential.
constexpr auto passed_reply_fields = std::to_array<std::string_view>(
    {"Content-Type", "Date", "Retry-After", "WWW-Authenticate", "X-Amzn-ErrorType", "X-Amzn-RequestId"});

// What the process that made a call tells postern.
struct CallOutcome {
    int status = 0;
    std::vector<std::string> values;  // of passed_reply_fields
    std::string body;
    std::string error;
    bool is_block = false;
    policy::Reason reason = policy::Reason::not_allowed;
    std::string fix;

    auto fields(auto& archive) { return archive(status, values, body, error, is_block, reason, fix); }
};

CallOutcome outcome_of_call(const std::function<masking::WholeReply()>& call) {
    try {
        auto reply = call();
        CallOutcome outcome{.status = reply.head.status, .body = std::move(reply.body)};
        for (const auto name : passed_reply_fields)
            outcome.values.emplace_back(reply.head.fields.find(name).value_or(""));
        return outcome;
    } catch (const std::exception& error) {
        const auto refusal = proxy::Refusal::from(error);
        const auto& block = refusal.block();
        if (!block) return {.status = refusal.status(), .error = refusal.what()};
        return {.error = block->why, .is_block = true, .reason = block->reason, .fix = block->fix};
    }
}

masking::WholeReply reply_in(CallOutcome outcome) {
    if (outcome.is_block)
        throw proxy::Refusal::blocked({.reason = outcome.reason, .why = outcome.error, .fix = outcome.fix});
    if (!outcome.error.empty()) throw proxy::Refusal::failure(outcome.error, outcome.status);
    masking::WholeReply reply{.body = std::move(outcome.body)};
    reply.head.status = outcome.status;
    for (std::size_t index = 0; const auto& value : outcome.values)
        if (const auto name = passed_reply_fields.at(index++); !value.empty()) reply.head.fields.add(name, value);
    return reply;
}

// In a session of its own, deaf to the signals that end a job, and with none of postern's descriptors.
[[noreturn]] void work_detached(int pipe, const std::function<std::string()>& work) try {
    sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGALRM);
    checked(::sigprocmask(SIG_SETMASK, &all, nullptr), "sigprocmask");
    checked(::setsid(), "setsid");
    if (checked(::fork(), "fork") > 0) ::_exit(0);
    if (std::signal(SIGALRM, SIG_DFL) == SIG_ERR) throw_errno("signal");
    ::alarm(static_cast<unsigned>((limits::login_lock_time + 3 * limits::token_call_time).count()));
    constexpr int result = 3;
    checked(::dup2(pipe, result), "dup2");
    const int nothing = checked(::open("/dev/null", O_RDWR), "/dev/null");
    for (int standard = 0; standard < result; ++standard) checked(::dup2(nothing, standard), "dup2");
    checked(::syscall(SYS_close_range, result + 1, ~0U, 0), "close_range");
    write_all(result, work(), "a pipe");
    ::_exit(0);
} catch (const std::exception&) {
    ::_exit(1);
}

// Gives the pipe on which the result comes.
Fd start_detached(const std::function<std::string()>& work) {
    Pipe pipe;
    const pid_t child = checked(::fork(), "cannot start a process");
    if (child == 0) work_detached(pipe.in.get(), work);
    checked(TEMP_FAILURE_RETRY(::waitpid(child, nullptr, 0)), "cannot wait for a process");
    return std::move(pipe.out);
}

class DetachedCaller final : public proxy::TokenCaller {
public:
    DetachedCaller(proxy::EventLoop& loop, const proxy::ProxySettings& settings, secrets::Secrets& secrets)
        : loop_(&loop), settings_(&settings), secrets_(&secrets) {}

    proxy::Task<masking::WholeReply> call(const proxy::Route& route, masking::TokenCall request) override {
        std::erase_if(running_, [](const auto& each) { return each->has_ended; });
        if (running_.size() >= limits::token_calls_at_once)
            throw proxy::Refusal::failure("too many requests for tokens are under way", 503);
        const auto running = running_.emplace_back(start(route, request));
        const auto ended = std::make_shared<proxy::Wakeup>(loop_->reactor());
        running->waiter = ended;
        co_await ended->rings();
        if (running->result.empty()) throw Error("the process that asked for tokens has failed");
        auto reply = reply_in(launcher::Unpacker(running->result).next<CallOutcome>());
        const auto advice = request.renewal ? secrets::advice_on_renewal(request, reply) : "";
        if (!advice.empty() && std::exchange(last_advice_, advice) != advice) say(advice);
        secrets_->take_tokens(request, reply);
        co_return reply;
    }

private:
    // It counts until its process has ended, whether or not the client still waits.
    struct Running {
        Fd pipe;
        proxy::EventLoop::Subscription reading;
        std::string result;
        std::weak_ptr<proxy::Wakeup> waiter;
        bool has_ended = false;

        void read() {
            std::array<char, 16384> block{};
            const auto count = ::read(pipe.get(), block.data(), block.size());
            if (count > 0) result.append(block.data(), static_cast<std::size_t>(count));
            if (count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR))) return;
            has_ended = true;
            if (const auto wakeup = waiter.lock()) wakeup->ring();
            reading.reset();
        }
    };

    std::shared_ptr<Running> start(const proxy::Route& route, const masking::TokenCall& request) {
        const secrets::SendCall send = [&](const auto& call) { return send_whole(*settings_, route, call); };
        auto running = std::make_shared<Running>();
        running->pipe = start_detached([&] {
            launcher::Packer packer;
            packer(outcome_of_call([&] { return secrets_->make_token_call(request, send); }));
            return packer.bytes;
        });
        running->reading = loop_->when_readable(running->pipe.get(), [self = running.get()] { self->read(); });
        return running;
    }

    proxy::EventLoop* loop_;
    const proxy::ProxySettings* settings_;
    secrets::Secrets* secrets_;
    std::vector<std::shared_ptr<Running>> running_;
    std::string last_advice_;
};

}  // namespace

std::shared_ptr<proxy::TokenCaller> make_token_caller(proxy::EventLoop& loop, const proxy::ProxySettings& settings,
                                                      secrets::Secrets& secrets) {
    return std::make_shared<DetachedCaller>(loop, settings, secrets);
}

}  // namespace postern::run
