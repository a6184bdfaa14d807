#pragma once

#include <list>
#include <optional>
#include <string>

#include "cli/gateway/proxy_loop.hpp"

namespace postern {

// One replica, from start to drained. Its own thread only loads configurations and follows signals.
class Gateway {
public:
    explicit Gateway(const ServeOptions& options);

    // Returns the exit code. Throws Error.
    int serve();

private:
    void open_log();
    void start_loops(std::vector<Fd> listeners);
    LoopThread::OnFailure on_failure();
    std::function<void()> once_all_loops_call(std::function<void()> then);
    void on_signal(int number);
    void reload();
    void drain();
    std::string policy_in_brief() const;

    const ServeOptions* options_;
    EventLoop control_;
    LoadedConfiguration configuration_;
    std::shared_ptr<AuditFile> audit_file_;
    bool logs_to_stdout_ = false;
    std::optional<AuditLog> log_;
    Metrics metrics_;
    Seats seats_;
    Fd admin_listener_;
    std::string failure_;
    EventLoop::Subscription next_step_;
    std::optional<LoopThread> admin_;
    std::list<ProxyLoop> loops_;
};

}  // namespace postern
