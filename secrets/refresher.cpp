#include "secrets/refresher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <mutex>
#include <utility>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/say.hpp"

namespace postern::secrets {
namespace {

// Returns false if it was stopped.
bool sleep_for(std::chrono::seconds time, const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    // The wall clock goes on while a laptop is suspended, as a token's life does.
    std::condition_variable_any().wait_until(lock, stop, std::chrono::system_clock::now() + time, [] { return false; });
    return !stop.stop_requested();
}

void refresh_until_stopped(const std::stop_token& stop, const SecretSource& source, std::size_t count,
                           masking::Keyring& keyring) {
    const std::chrono::seconds period = *source.spec().refresh;
    bool is_failing = false;
    while (sleep_for(is_failing ? std::min(period, limits::secret_refresh_retry) : period, stop)) {
        try {
            const auto secrets = source.read(stop).secrets;
            if (secrets.size() != count) {
                throw Error(fmt::format("secret {}: its source now has {} values in place of {}", source.spec().name,
                                        secrets.size(), count));
            }
            keyring.renew(secrets);
            if (std::exchange(is_failing, false)) say(fmt::format("secret {} is refreshed again", source.spec().name));
        } catch (const std::exception& error) {
            if (stop.stop_requested() || std::exchange(is_failing, true)) continue;
            say(fmt::format("cannot refresh {}. The old value stays in use while postern keeps trying", error.what()));
        }
    }
}

// A new thread inherits the mask of signals.
class AllSignalsBlocked {
public:
    AllSignalsBlocked() {
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_BLOCK, &all, &before_);
    }
    AllSignalsBlocked(const AllSignalsBlocked&) = delete;
    AllSignalsBlocked& operator=(const AllSignalsBlocked&) = delete;
    ~AllSignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

private:
    sigset_t before_{};
};

}  // namespace

Refresher::Refresher(SecretSource source, std::size_t count, std::shared_ptr<masking::Keyring> keyring) {
    std::promise<void> ending;
    ended_ = ending.get_future();
    const AllSignalsBlocked blocked;
    thread_ = std::jthread([source = std::move(source), count, keyring = std::move(keyring),
                            ending = std::move(ending)](const std::stop_token& stop) mutable {
        refresh_until_stopped(stop, source, count, *keyring);
        ending.set_value();
    });
}

Refresher::~Refresher() {
    thread_.request_stop();
    if (ended_.wait_for(limits::refresh_stop_time) == std::future_status::timeout) thread_.detach();
}

}  // namespace postern::secrets
