#include "gateway/server/proxy_loop.hpp"

#include "base/limits.hpp"

namespace postern::gateway {

class ProxyLoop::Serving {
public:
    Serving(proxy::EventLoop& loop, Parts parts)
        : loop_(&loop),
          log_(parts.audit_file),
          gate_(parts.configuration, *parts.seats, log_, *parts.counters),
          proxy_(loop, std::move(parts.settings)) {
        log_.on_waiting = [this] { next_flush_ = loop_->after(limits::audit_batch_delay, [this] { log_.flush(); }); };
        log_.on_failure = [this, fail = parts.on_failure] { fail(log_.file().failure()); };
        redact_log(*parts.configuration);
        forget_idle_grants();

        proxy::ProxyPort port;
        port.gate = [this](std::string_view login) { return gate_.admit(login); };
        port.own_pages = [this](const proxy::Client& client, std::string_view path) {
            return gate_.page(client, path);
        };
        if (parts.speaks_tls) {
            // A client that connects by address names none in its handshake.
            port.certificate = [this, address = parts.public_address](const policy::Host& host) {
                return gate_.certificate(host.address() && address ? *address : host);
            };
        }
        proxy_.serve_proxy_port(std::move(parts.listener), std::move(port));
    }

    void reload(const std::shared_ptr<const Configuration>& configuration) {
        log_.flush();
        redact_log(*configuration);
        for (const auto& client : gate_.reload(configuration)) {
            client->expires = std::chrono::system_clock::now();  // so that the log says why its traffic ended
            proxy_.disconnect(*client);
        }
    }

    void drain(std::function<void()> drained) { proxy_.drain(std::move(drained)); }

private:
    // A worker may have come by a real value elsewhere, and put it in a path.
    void redact_log(const Configuration& configuration) {
        log_.redact = nullptr;
        if (configuration.policy.secrets.empty()) return;
        log_.redact = [keyring = configuration.keyring](std::string_view lines) { return keyring->redact(lines); };
    }

    void forget_idle_grants() {
        gate_.forget_idle(limits::idle_grant_time);
        next_sweep_ = loop_->after(limits::idle_grant_time, [this] { forget_idle_grants(); });
    }

    proxy::EventLoop* loop_;
    proxy::EventLoop::Subscription next_flush_;
    proxy::EventLoop::Subscription next_sweep_;
    audit::AuditLog log_;
    GrantGate gate_;
    proxy::Proxy proxy_;  // last, because it records what it ends
};

ProxyLoop::ProxyLoop(Parts parts)
    : parts_(std::move(parts)),
      thread_(
          [this](proxy::EventLoop& loop) {
              loop.reactor().ledger().use_pool(parts_.memory);
              const auto pulse = parts_.watchdog->watch(loop);
              Serving serving(loop, std::move(parts_));
              serving_ = &serving;
              loop.run();
              serving_ = nullptr;
          },
          parts_.on_failure) {}

void ProxyLoop::reload(std::shared_ptr<const Configuration> configuration, std::function<void()> done) {
    thread_.post([this, configuration = std::move(configuration), done = std::move(done)] {
        serving_->reload(configuration);
        done();
    });
}

void ProxyLoop::drain(std::function<void()> drained) {
    thread_.post([this, drained = std::move(drained)] { serving_->drain(drained); });
}

}  // namespace postern::gateway
