#include "proxy/origin/origin_pool.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "base/limits.hpp"
#include "proxy/http1/origin.hpp"
#include "proxy/http2/origin.hpp"
#include "proxy/route/refusal.hpp"

namespace postern::proxy {
namespace {

// One HTTP/2 connection can ask for 256 to origins, so a client could otherwise take every descriptor.
class DialInProgress {
public:
    explicit DialInProgress(Client& client) : count_(&client.origin_connections) {
        if (*count_ >= client.most_origin_connections) {
            throw Refusal::failure(
                fmt::format("the client has {} connections to origins open, which is the limit", *count_), 503);
        }
        ++*count_;
    }
    DialInProgress(const DialInProgress&) = delete;
    ~DialInProgress() { --*count_; }

private:
    std::size_t* count_;
};

}  // namespace

// One client's connections to one origin. It leaves the pool with its last connection and its last dial.
class OriginPool::Group final : public OriginConnection::Keeper, public std::enable_shared_from_this<Group> {
public:
    // Counts a dial for as long as it lives.
    class Dial {
    public:
        explicit Dial(Group& group) : group_(group) { ++group_.dials_; }
        Dial(const Dial&) = delete;
        ~Dial() {
            --group_.dials_;
            group_.leave_if_empty();
        }

    private:
        Group& group_;
    };

    Group(OriginPool& pool, Key key) : pool_(pool), key_(std::move(key)) {}

    OriginConnection* find(Wanted wanted) const {
        const auto suits = [&](const OriginConnection* connection) {
            return connection->has_room() && !(wanted.checked && connection->is_doubtful());
        };
        for (OriginConnection* connection : shared_) {
            if (!wanted.http1_only && suits(connection)) return connection;
        }
        for (const Idle& idle : idle_) {
            if (!idle.connection->multiplexes() && suits(idle.connection)) return idle.connection;
        }
        return nullptr;
    }

    OriginConnection& add(Dialed dialed, std::shared_ptr<Probe> own_probe) {
        speaks_http1 = !dialed.http2;
        dialed.stream->account()->belong_to(client().memory);
        ++client().origin_connections;
        std::optional<Forwarder> forwarder;
        if (dialed.forwarder) forwarder.emplace(*dialed.forwarder, std::get<policy::Destination>(key_));
        auto connection = dialed.http2 ? make_http2_origin(std::move(dialed.stream), *this, std::move(own_probe))
                                       : make_http1_origin(std::move(dialed.stream), std::move(forwarder), *this);
        OriginConnection& added = *connection;
        connections_.emplace(&added, std::move(connection));
        if (added.multiplexes()) shared_.push_back(&added);
        return added;
    }

    std::chrono::seconds keep_idle(OriginConnection& connection) override {
        std::chrono::seconds time = limits::idle_origin_time;
        if (const auto& expires = client().expires)
            time = std::min(time, std::chrono::ceil<std::chrono::seconds>(*expires - std::chrono::system_clock::now()));
        if (time.count() <= 0) return {};
        if (pool_.idle_ >= limits::idle_origin_connections) pool_.close_oldest();
        idle_.push_front({&connection, ++pool_.last_idle_number_});
        ++pool_.idle_;
        return time;
    }

    void lost_path() override { close_idle(); }
    void settled() override { ++settled_connections; }

    void in_use(OriginConnection& connection) override {
        const auto found = std::ranges::find(idle_, &connection, &Idle::connection);
        if (found == idle_.end()) return;
        idle_.erase(found);
        --pool_.idle_;
    }

    void closed(OriginConnection& connection) override {
        in_use(connection);
        std::erase(shared_, &connection);
        --client().origin_connections;
        pool_.reactor_.retire(std::move(connections_.extract(&connection).mapped()));
        leave_if_empty();
    }

    Client& client() const { return *std::get<std::shared_ptr<Client>>(key_); }

    void close_idle() {
        const auto self = shared_from_this();  // it may leave the pool meanwhile
        while (!idle_.empty()) close_oldest();
    }

    void close_oldest() { idle_.back().connection->close_idle(); }
    std::uint64_t oldest_idle() const { return idle_.empty() ? UINT64_MAX : idle_.back().number; }

    bool speaks_http1 = false;
    std::size_t settled_connections = 0;
    std::weak_ptr<Probe> probe;

private:
    struct Idle {
        OriginConnection* connection;
        std::uint64_t number;  // rises with each connection that falls idle
    };

    void leave_if_empty() {
        if (connections_.empty() && dials_ == 0) pool_.groups_.erase(Key(key_));
    }

    OriginPool& pool_;
    Key key_;
    std::unordered_map<OriginConnection*, std::unique_ptr<OriginConnection>> connections_;
    std::vector<OriginConnection*> shared_;
    std::deque<Idle> idle_;  // the latest first: it is the likeliest to be open still
    std::size_t dials_ = 0;
};

// A dial that may turn out to speak HTTP/2, and then serves all who wait for it. It lasts until the origin has said
// how many streams it takes.
struct OriginPool::Probe {
    ~Probe() {
        for (const auto& waiter : waiters) {
            if (const auto wakeup = waiter.lock()) wakeup->ring();
        }
    }

    std::vector<std::weak_ptr<Wakeup>> waiters;
};

void OriginPool::close_oldest() {
    const auto oldest =
        std::ranges::min_element(groups_, {}, [](const auto& entry) { return entry.second->oldest_idle(); });
    const auto group = oldest->second;
    group->close_oldest();
}

void OriginPool::close_idle_of(const Client& client) {
    for (auto next = groups_.begin(); next != groups_.end();) {
        Group& group = *(next++)->second;
        if (&group.client() == &client) group.close_idle();
    }
}

OriginConnection* OriginPool::find(const std::shared_ptr<Client>& client, const Route& route, Wanted wanted) {
    const auto group = groups_.find(std::tie(client, route.judged_by, route.scheme, route.destination));
    return group == groups_.end() ? nullptr : group->second->find(wanted);
}

Task<OriginPool::Lease> OriginPool::dial(std::shared_ptr<Client> client, std::shared_ptr<const Route> route,
                                         Wanted wanted) {
    const Key key(client, route->judged_by, route->scheme, route->destination);
    auto& slot = groups_[key];
    if (!slot) slot = std::make_shared<Group>(*this, key);
    const auto group = slot;
    const Group::Dial dial(*group);

    const auto may_share = [&] { return route->scheme != Scheme::http && !wanted.http1_only && !group->speaks_http1; };
    // After a dial that failed, each waiter tries for itself, or they would all wait out their time limits in turn.
    for (bool hopeful = true; hopeful && may_share() && !group->probe.expired();) {
        const auto probed = std::make_shared<Wakeup>(reactor_);
        const auto settled_before = group->settled_connections;
        group->probe.lock()->waiters.push_back(probed);
        co_await probed->rings();
        if (OriginConnection* connection = group->find(wanted)) co_return Lease{connection, true};
        hopeful = group->settled_connections > settled_before;
    }
    std::shared_ptr<Probe> probe;
    if (may_share() && group->probe.expired()) group->probe = probe = std::make_shared<Probe>();
    const DialInProgress counted(*client);
    Dialed dialed = co_await dialer_.dial_http(*route, wanted.http1_only ? Protocols::http1 : Protocols::http1_or_2);
    co_return Lease{&group->add(std::move(dialed), std::move(probe)), false};
}

}  // namespace postern::proxy
