#pragma once

#include "gateway/server/grant_gate.hpp"
#include "gateway/server/loop_thread.hpp"
#include "gateway/server/watchdog.hpp"
#include "proxy/proxy.hpp"

namespace postern::gateway {

// One core's share of a gateway: a thread with its own listener, proxy, clients and batch of audit lines.
// Callbacks come from that thread.
class ProxyLoop {
public:
    struct Parts {
        Fd listener;
        bool speaks_tls = false;
        std::optional<policy::Host> public_address;
        proxy::ProxySettings settings;
        std::shared_ptr<const Configuration> configuration;
        std::shared_ptr<audit::AuditFile> audit_file;
        Seats* seats = nullptr;
        LoopCounters* counters = nullptr;
        std::shared_ptr<proxy::MemoryPool> memory;
        Watchdog* watchdog = nullptr;
        LoopThread::OnFailure on_failure;
    };

    explicit ProxyLoop(Parts parts);

    void reload(std::shared_ptr<const Configuration> configuration, std::function<void()> done);
    void drain(std::function<void()> drained);

private:
    class Serving;

    Parts parts_;
    Serving* serving_ = nullptr;  // lives on the thread's stack, and is used only by tasks on its loop
    LoopThread thread_;
};

}  // namespace postern::gateway
