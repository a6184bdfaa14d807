#include "gateway/server/gateway.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/prctl.h>

#include <csignal>
#include <limits>

#include "audit/format.hpp"
#include "audit/run_log.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/process/exit_codes.hpp"
#include "base/process/process_setup.hpp"
#include "base/say.hpp"
#include "certs/origin_trust.hpp"
#include "gateway/server/admin_port.hpp"
#include "gateway/server/listening.hpp"
#include "gateway/server/memory_limit.hpp"

namespace postern::gateway {
namespace {

std::size_t usable_cores() {
    cpu_set_t cores{};
    return ::sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores)
                                                             : std::max(1U, std::thread::hardware_concurrency());
}

std::string counted(std::size_t count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

Gateway::Gateway(const ServeOptions& options)
    : options_(&options),
      seats_(options.keys ? options.connections_per_grant : std::numeric_limits<std::size_t>::max(), metrics_) {
    const std::size_t told = options.buffer_memory_mib << 20U;
    metrics_.memory = std::make_shared<proxy::MemoryPool>(told > 0 ? told : default_buffer_memory());
}

int Gateway::serve() {
    checked(::prctl(PR_SET_DUMPABLE, 0), "cannot keep secrets out of core dumps");
    prepare_to_serve();
    configuration_ = load_configuration(*options_, nullptr);
    watchdog_.emplace(metrics_, std::bind_front(&Gateway::on_signal, this), on_failure());
    try {
        serve_until_stopped();
    } catch (const Error& error) {
        if (failure_.empty()) failure_ = error.what();
    }
    watchdog_->expect_exit_within(limits::gateway_exit_time);
    say(failure_);
    return failure_.empty() ? 0 : exit_code::refused;
}

void Gateway::serve_until_stopped() {
    auto listeners = listen_on(options_->listen, options_->threads > 0 ? options_->threads : usable_cores());
    if (options_->admin) admin_listener_ = std::move(listen_on(*options_->admin, 1).front());
    open_log();
    start_loops(std::move(listeners));
    say(fmt::format("gateway on {}://{} with {}; {}; audit log {}", options_->speaks_tls() ? "https" : "http",
                    options_->listen.text(), counted(loops_.size(), "loop"), policy_in_brief(), audit_file_->name()));

    const auto& policy = configuration_.shared->policy;
    if (policy.ask.value || policy.reviewer.value) say("a gateway asks nobody: what is not allowed is blocked");

    control_.run();
    watchdog_->expect_exit_within(limits::gateway_exit_time);
    loops_.clear();
    audit::log_end(*log_, {.exit_code = failure_.empty() ? 0 : exit_code::refused, .error = failure_});
}

void Gateway::open_log() {
    const auto& policy = configuration_.shared->policy;
    logs_to_stdout_ = policy.audit.file.value.value_or("-") == "-";
    audit_file_ = logs_to_stdout_ ? std::make_shared<audit::AuditFile>(Fd(::dup(STDOUT_FILENO)), "on stdout")
                                  : audit::AuditFile::open(*policy.audit.file.value);
    const std::vector<std::string> command = {"postern", "serve", "--listen", options_->listen.text()};
    audit::log_start(log_.emplace(audit_file_), command, policy::Site::here(), policy);
}

void Gateway::start_loops(std::vector<Fd> listeners) {
    proxy::ProxySettings settings{proxy::Routing::from_environment(),
                                  certs::origin_trust(certs::TrustSources::from_environment()),
                                  {options_->listen.port}};
    if (options_->admin) settings.own_ports.push_back(options_->admin->port);
    for (auto& listener : listeners) {
        loops_.emplace_back(ProxyLoop::Parts{
            std::move(listener), options_->speaks_tls(), options_->public_address, settings, configuration_.shared,
            audit_file_, &seats_, &metrics_.loops.emplace_back(), metrics_.memory, &*watchdog_, on_failure()});
    }
    if (!admin_listener_) return;
    // On a thread of its own, so that a slow reload fails no probe.
    const auto serve_admin = [this](proxy::EventLoop& loop) {
        const AdminPort port(loop, admin_listener_.get(), metrics_);
        loop.run();
    };
    admin_.emplace(serve_admin, on_failure());
}

LoopThread::OnFailure Gateway::on_failure() {
    return [this](std::string cause) {
        control_.post([this, cause = std::move(cause)] {
            failure_ = cause;
            control_.stop();
        });
    };
}

std::function<void()> Gateway::once_all_loops_call(std::function<void()> then) {
    return [this, then = std::move(then), left = std::make_shared<std::atomic<std::size_t>>(loops_.size())] {
        if (--*left == 0) control_.post(then);
    };
}

// On the watchdog's thread, since the gateway's own may be stuck in a reload or on the log.
void Gateway::on_signal(Watchdog& watchdog, int number) {
    if (number == SIGHUP) {
        control_.post([this] { reload(); });
    } else if (metrics_.draining.exchange(true)) {
        watchdog.expect_exit_within(metrics_.stalled ? std::chrono::seconds(0) : limits::gateway_exit_time);
        control_.post([this] {
            say_if_read(fmt::format("stopping at once, with {} open", counted(metrics_.connections, "connection")));
            control_.stop();
        });
    } else {
        stopping_.request_stop();
        watchdog.expect_exit_within(options_->drain_delay + options_->drain_timeout + limits::gateway_exit_time);
        control_.post([this] {
            say_if_read("draining; a second signal stops at once");
            next_step_ = control_.after(options_->drain_delay, [this] { drain(); });
        });
    }
}

void Gateway::reload() {
    try {
        if (!logs_to_stdout_) audit_file_->reopen();
        configuration_ = load_configuration(*options_, configuration_.shared.get(), stopping_.get_token());
    } catch (const std::exception& error) {
        say(fmt::format("{}\nnot reloaded: the earlier configuration stays in force",
                        configuration_.secrets->redact(error.what())));
        metrics_.last_reload_failed = true;
        ++metrics_.failed_reloads;
        return;
    }
    audit::log_reload(*log_, configuration_.shared->policy);
    const auto done = once_all_loops_call([this] {
        say("reloaded: " + policy_in_brief());
        metrics_.last_reload_failed = false;
        ++metrics_.reloads;
    });
    for (auto& loop : loops_) loop.reload(configuration_.shared, done);
}

void Gateway::drain() {
    const auto drained = once_all_loops_call([this] { control_.stop(); });
    for (auto& loop : loops_) loop.drain(drained);
    next_step_ = control_.after(options_->drain_timeout, [this] {
        say_if_read(fmt::format("--drain-timeout is over: ending {}", counted(metrics_.connections, "connection")));
        control_.stop();
    });
}

std::string Gateway::policy_in_brief() const {
    const auto& configuration = *configuration_.shared;
    return fmt::format("{}, {}, {}", counted(configuration.policy.allow.size(), "allow rule"),
                       counted(configuration.policy.secrets.size(), "secret"),
                       configuration.needs_grants ? counted(configuration.keys.size(), "key") : "no grant needed");
}

}  // namespace postern::gateway
