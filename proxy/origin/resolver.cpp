#include "proxy/origin/resolver.hpp"

#include <fmt/core.h>
#include <ifaddrs.h>
#include <netdb.h>
#include <pthread.h>
#include <resolv.h>

#include <array>
#include <mutex>

#include "base/bytes.hpp"
#include "base/handle.hpp"
#include "base/limits.hpp"
#include "proxy/io/socket_address.hpp"
#include "proxy/route/refusal.hpp"

namespace postern::proxy {
namespace {

// A thousand may be waiting for a name server at once, and std::thread would give each a stack of 8 MiB.
void run_on_small_thread(std::function<void()> job) {
    constexpr std::size_t stack_bytes = 512UL * 1024;
    using Job = std::function<void()>;
    const auto run = [](void* passed) -> void* {
        const std::unique_ptr<Job> owned(static_cast<Job*>(passed));
        (*owned)();
        return nullptr;
    };
    pthread_attr_t attributes{};
    int code = ::pthread_attr_init(&attributes);
    const Handle<pthread_attr_t, ::pthread_attr_destroy> own_attributes(code == 0 ? &attributes : nullptr);
    if (code == 0) code = ::pthread_attr_setstacksize(&attributes, stack_bytes);
    if (code == 0) code = ::pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_t thread{};
    auto* passed = new Job(std::move(job));
    if (code == 0) code = ::pthread_create(&thread, &attributes, run, passed);
    if (code == 0) return;
    delete passed;
    throw Refusal::failure("cannot start a lookup: " + std::generic_category().message(code), 503);
}

}  // namespace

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

Task<std::vector<policy::IpAddress>> Resolver::resolve(const policy::Host& host, const void* asker) {
    if (host.address()) co_return std::vector<policy::IpAddress>(1, *host.address());
    auto asking = answer_to({host.text(), 0}, asker);
    Answer answer = co_await asking;
    if (answer.addresses.empty())
        throw Refusal::failure(fmt::format("cannot look up {}: {}", host.text(), answer.failure));
    co_return std::move(answer.addresses);
}

Task<std::string> Resolver::records(const policy::Host& name, std::uint16_t type) {
    auto asking = answer_to({name.text(), type}, nullptr);
    Answer answer = co_await asking;
    if (answer.reply.empty()) throw Refusal::failure(fmt::format("cannot look up {}: {}", name.text(), answer.failure));
    co_return std::move(answer.reply);
}

Task<Resolver::Answer> Resolver::answer_to(Question question, const void* asker) {
    const auto wakeup = std::make_shared<Wakeup>(loop_.reactor());
    auto lookup = lookup_of(question, asker);
    while (!lookup) {
        askers_[asker].queued.push_back(wakeup);
        co_await wakeup->rings();
        lookup = lookup_of(question, asker);
    }
    if (!lookup->answer) {
        lookup->waiters.push_back(wakeup);
        co_await wakeup->rings();
    }
    co_return *lookup->answer;
}

// Null if it needs a thread, and the asker may have no more.
std::shared_ptr<Resolver::Lookup> Resolver::lookup_of(const Question& question, const void* asker) {
    const auto known = lookups_.find(question);
    if (known != lookups_.end() && known->second->stale_at > Deadline::Clock::now()) return known->second;
    if (!has_thread_for(askers_[asker])) return nullptr;
    static_assert(limits::lookup_threads < limits::cached_lookups);
    if (lookups_.size() >= limits::cached_lookups) {
        std::erase_if(lookups_, [](const auto& entry) { return entry.second->answer.has_value(); });
    }
    start_thread(question, asker);
    return lookups_[question] = std::make_shared<Lookup>();
}

bool Resolver::has_thread_for(const Asker& asker, std::size_t more) const {
    return asker.running + running_ + (2 * more) < limits::lookup_threads;
}

void Resolver::start_thread(const Question& question, const void* asker) {
    run_on_small_thread([mailbox = mailbox_, question, asker] {
        Answer answer = question.second == 0 ? ask_system(question.first) : ask_name_server(question);
        const std::scoped_lock lock(mailbox->mutex);
        if (!mailbox->resolver) return;
        mailbox->resolver->loop_.post([mailbox, question, asker, answer = std::move(answer)] {
            Resolver* resolver = mailbox->resolver;
            if (!resolver) return;
            --resolver->running_;
            --resolver->askers_[asker].running;
            resolver->deliver(question, answer);
            resolver->wake_queued();
        });
    });
    ++running_;
    ++askers_[asker].running;
}

void Resolver::wake_queued() {
    for (auto& [key, asker] : askers_) {
        for (std::size_t woken = 0; !asker.queued.empty() && has_thread_for(asker, woken); asker.queued.pop_front()) {
            const auto wakeup = asker.queued.front().lock();
            if (!wakeup) continue;
            wakeup->ring();
            ++woken;
        }
    }
    std::erase_if(askers_, [](const auto& entry) { return entry.second.running == 0 && entry.second.queued.empty(); });
}

void Resolver::deliver(const Question& question, Answer answer) {
    Lookup& lookup = *lookups_.at(question);
    lookup.stale_at = Deadline::Clock::now();
    if (!answer.addresses.empty()) lookup.stale_at += limits::lookup_cache_time;
    lookup.answer = std::move(answer);
    for (const auto& waiter : std::exchange(lookup.waiters, {})) {
        if (const auto wakeup = waiter.lock()) wakeup->ring();
    }
}

// The C library keeps a resolver's state for each thread.
Resolver::Answer Resolver::ask_name_server(const Question& question) {
    std::array<unsigned char, NS_PACKETSZ> query{};
    std::string reply(NS_MAXMSG, '\0');
    int size = ::res_mkquery(ns_o_query, question.first.c_str(), ns_c_in, question.second, nullptr, 0, nullptr,
                             query.data(), query.size());
    if (size > 0) size = ::res_send(query.data(), size, writable_bytes(reply), NS_MAXMSG);
    if (size <= 0) return {.failure = "no name server answered"};
    return {.reply = reply.substr(0, static_cast<std::size_t>(size))};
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
