#include "proxy/origin/resolver.hpp"

#include <fmt/core.h>
#include <ifaddrs.h>
#include <netdb.h>

#include <mutex>
#include <thread>

#include "base/handle.hpp"
#include "base/limits.hpp"
#include "proxy/io/socket_address.hpp"
#include "proxy/route/refusal.hpp"

namespace postern::proxy {

// A lookup cannot be interrupted, so its thread may outlive the resolver and the loop.
struct Resolver::Mailbox {
    std::mutex mutex;
    Resolver* resolver = nullptr;
};

Resolver::Resolver(EventLoop& loop) : loop_(loop), mailbox_(std::make_shared<Mailbox>()) {
    mailbox_->resolver = this;
}

Resolver::~Resolver() {
    const std::scoped_lock lock(mailbox_->mutex);
    mailbox_->resolver = nullptr;
}

Task<std::vector<policy::IpAddress>> Resolver::resolve(const policy::Host& host) {
    if (host.address()) co_return std::vector<policy::IpAddress>(1, *host.address());
    const auto lookup = lookup_of(host.text());
    if (!lookup->answer) {
        const auto answered = std::make_shared<Wakeup>(loop_.reactor());
        lookup->waiters.push_back(answered);
        co_await answered->rings();
    }
    if (lookup->answer->addresses.empty()) {
        throw Refusal::failure(fmt::format("cannot look up {}: {}", host.text(), lookup->answer->failure));
    }
    co_return lookup->answer->addresses;
}

std::shared_ptr<Resolver::Lookup> Resolver::lookup_of(const std::string& name) {
    const auto known = lookups_.find(name);
    if (known != lookups_.end() && known->second->stale_at > Deadline::Clock::now()) return known->second;
    if (lookups_.size() >= limits::cached_lookups) {
        std::erase_if(lookups_, [](const auto& entry) { return entry.second->answer.has_value(); });
    }
    if (lookups_.size() >= limits::cached_lookups) throw Refusal::failure("too many lookups are waiting", 503);
    auto lookup = lookups_[name] = std::make_shared<Lookup>();
    queued_.push_back(name);
    start_queued();
    return lookup;
}

void Resolver::start_queued() {
    while (!queued_.empty() && running_ < limits::parallel_lookups) {
        const std::string name = std::move(queued_.front());
        queued_.pop_front();
        try {
            std::thread([mailbox = mailbox_, name] {
                Answer answer = ask_system(name);
                const std::scoped_lock lock(mailbox->mutex);
                if (!mailbox->resolver) return;
                mailbox->resolver->loop_.post([mailbox, name, answer = std::move(answer)] {
                    if (!mailbox->resolver) return;
                    --mailbox->resolver->running_;
                    mailbox->resolver->deliver(name, answer);
                    mailbox->resolver->start_queued();
                });
            }).detach();
            ++running_;
        } catch (const std::system_error& error) {
            deliver(name, {.failure = error.what()});
        }
    }
}

void Resolver::deliver(const std::string& name, Answer answer) {
    Lookup& lookup = *lookups_.at(name);
    lookup.stale_at = Deadline::Clock::now();
    if (!answer.addresses.empty()) lookup.stale_at += limits::lookup_cache_time;
    lookup.answer = std::move(answer);
    for (const auto& waiter : std::exchange(lookup.waiters, {})) {
        if (const auto wakeup = waiter.lock()) wakeup->ring();
    }
}

Resolver::Answer Resolver::ask_system(const std::string& name) {
    const addrinfo hints{.ai_family = AF_UNSPEC, .ai_socktype = SOCK_STREAM};
    addrinfo* first = nullptr;
    const int code = ::getaddrinfo(name.c_str(), nullptr, &hints, &first);
    if (code == EAI_SYSTEM) return {.failure = std::generic_category().message(errno)};
    if (code != 0) return {.failure = ::gai_strerror(code)};
    const Handle<addrinfo, ::freeaddrinfo> list(first);
    Answer answer{.failure = "it has no address"};
    for (const addrinfo* entry = first; entry; entry = entry->ai_next) {
        if (const auto address = ip_address_of(entry->ai_addr)) answer.addresses.push_back(*address);
    }
    return answer;
}

const std::vector<policy::IpAddress>& Resolver::own_addresses() {
    if (Deadline::Clock::now() < own_stale_at_) return own_;
    ifaddrs* first = nullptr;
    checked(::getifaddrs(&first), "cannot list this machine's addresses");
    const Handle<ifaddrs, ::freeifaddrs> list(first);
    own_.clear();
    for (const ifaddrs* entry = first; entry; entry = entry->ifa_next) {
        if (const auto address = ip_address_of(entry->ifa_addr)) own_.push_back(*address);
    }
    own_stale_at_ = Deadline::Clock::now() + std::chrono::seconds(1);
    return own_;
}

}  // namespace postern::proxy
