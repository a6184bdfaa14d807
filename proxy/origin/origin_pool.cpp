#include "proxy/origin/origin_pool.hpp"

#include <algorithm>
#include <unordered_map>

#include "base/limits.hpp"
#include "proxy/http1/origin.hpp"
#include "proxy/http2/origin.hpp"

namespace postern::proxy {

// One client's connections to one origin. It leaves the pool with its last connection and its last dial.
class OriginPool::Group final : public OriginConnection::Keeper {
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
        for (OriginConnection* connection : idle_) {
            if (!connection->multiplexes() && suits(connection)) return connection;
        }
        return nullptr;
    }

    OriginConnection& add(Dialed dialed, std::shared_ptr<Probe> own_probe) {
        speaks_http1 = !dialed.http2;
        std::optional<Forwarder> forwarder;
        if (dialed.forwarder) forwarder.emplace(*dialed.forwarder, std::get<policy::Destination>(key_));
        auto connection = dialed.http2 ? make_http2_origin(std::move(dialed.stream), *this, std::move(own_probe))
                                       : make_http1_origin(std::move(dialed.stream), std::move(forwarder), *this);
        OriginConnection& added = *connection;
        connections_.emplace(&added, std::move(connection));
        if (added.multiplexes()) shared_.push_back(&added);
        return added;
    }

    bool keep_idle(OriginConnection& connection) override {
        if (pool_.idle_ >= limits::idle_origin_connections) return false;
        idle_.push_front(&connection);
        ++pool_.idle_;
        return true;
    }

    void settled() override { ++settled_connections; }

    void in_use(OriginConnection& connection) override {
        const auto found = std::ranges::find(idle_, &connection);
        if (found == idle_.end()) return;
        idle_.erase(found);
        --pool_.idle_;
    }

    void closed(OriginConnection& connection) override {
        in_use(connection);
        std::erase(shared_, &connection);
        pool_.reactor_.retire(std::move(connections_.extract(&connection).mapped()));
        leave_if_empty();
    }

    bool speaks_http1 = false;
    std::size_t settled_connections = 0;
    std::weak_ptr<Probe> probe;

private:
    void leave_if_empty() {
        if (connections_.empty() && dials_ == 0) pool_.groups_.erase(Key(key_));
    }

    OriginPool& pool_;
    Key key_;
    std::unordered_map<OriginConnection*, std::unique_ptr<OriginConnection>> connections_;
    std::vector<OriginConnection*> shared_;
    std::deque<OriginConnection*> idle_;  // the latest first: it is the likeliest to be open still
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
    Dialed dialed = co_await dialer_.dial_http(*route, wanted.http1_only ? Protocols::http1 : Protocols::http1_or_2);
    co_return Lease{&group->add(std::move(dialed), std::move(probe)), false};
}

}  // namespace postern::proxy
