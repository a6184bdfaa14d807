#pragma once

#include <list>
#include <optional>
#include <stop_token>
#include <string>

#include "gateway/server/proxy_loop.hpp"

namespace postern::gateway {

// One replica, from start to drained. Its own thread only loads configurations and does what signals ask.
class Gateway {
public:
    explicit Gateway(const ServeOptions& options);

    // Returns the exit code. Throws Error.
    int serve();

private:
    void serve_until_stopped();
    void open_log();
    void start_loops(std::vector<Fd> listeners);
    LoopThread::OnFailure on_failure();
    std::function<void()> once_all_loops_call(std::function<void()> then);
    void on_signal(Watchdog& watchdog, int number);
    void reload();
    void drain();
    std::string policy_in_brief() const;

    const ServeOptions* options_;
    proxy::EventLoop control_;
    LoadedConfiguration configuration_;
    std::shared_ptr<audit::AuditFile> audit_file_;
    bool logs_to_stdout_ = false;
    std::optional<audit::AuditLog> log_;
    Metrics metrics_;
    Seats seats_;
    Fd admin_listener_;
    std::string failure_;
    proxy::EventLoop::Subscription next_step_;
    std::stop_source stopping_;  // ends a reload that waits for a secret
    std::optional<Watchdog> watchdog_;
    std::optional<LoopThread> admin_;
    std::list<ProxyLoop> loops_;
};

}  // namespace postern::gateway
