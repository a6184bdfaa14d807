#include "policy/rule_index.hpp"

#include <boost/unordered/unordered_flat_map.hpp>

#include <algorithm>
#include <map>
#include <set>

namespace postern::policy {
namespace rule_tables {

// Rules with methods or a path, in a tree of the path segments up to the first that has a wildcard or
// more than one reading.
struct PathTree {
    std::vector<const Rule*> rules;
    boost::unordered_flat_map<std::string_view, std::unique_ptr<PathTree>, std::hash<std::string_view>> below;

    void add(const Rule& rule) {
        PathTree* node = this;
        for (const auto& segment : rule.path ? std::span(rule.path->segments()) : std::span<const std::string>()) {
            if (segment.find_first_of("*/;") != std::string::npos) break;
            auto& next = node->below[segment];
            if (!next) next = std::make_unique<PathTree>();
            node = next.get();
        }
        node->rules.push_back(&rule);
    }

    template <typename Predicate>
    const Rule* find(std::span<const std::string> path, const Predicate& wanted) const {
        if (const auto next = path.empty() ? below.end() : below.find(path.front()); next != below.end()) {
            if (const Rule* rule = next->second->find(path.subspan(1), wanted)) return rule;
        }
        const auto found = std::ranges::find_if(rules, wanted);
        return found == rules.end() ? nullptr : *found;
    }
};

// The rules that share their hosts and ports.
struct Bucket {
    RuleIndex::Match match;
    std::unique_ptr<PathTree> partial;

    void add(const Rule& rule) {
        const Rule*& first = rule.is_per_request() ? match.partial : match.whole;
        if (!first) first = &rule;
        if (!rule.is_per_request()) return;
        match.has_paths = match.has_paths || rule.path;
        if (!partial) partial = std::make_unique<PathTree>();
        partial->add(rule);
    }
};

using BucketsByPorts = std::map<Ports, Bucket>;

struct NetworkHash {
    std::size_t operator()(const Network& network) const {
        const auto bytes = network.base.bytes();
        return boost::hash_range(bytes.begin(), bytes.end()) + network.bits;
    }
};

}  // namespace rule_tables

using rule_tables::Bucket;
using rule_tables::BucketsByPorts;

struct RuleIndex::Tables {
    using ByName = boost::unordered_flat_map<std::string_view, BucketsByPorts, std::hash<std::string_view>>;

    std::vector<Rule> rules;  // everything below points into these
    ByName names;
    ByName parents;
    std::map<std::string_view, std::map<std::string, BucketsByPorts>> labels_by_parent;
    boost::unordered_flat_map<Network, BucketsByPorts, rule_tables::NetworkHash> networks;
    std::set<unsigned, std::greater<>> prefix_lengths;
    BucketsByPorts every_name;
    BucketsByPorts everything;

    BucketsByPorts& place_of(const HostPattern& hosts) {
        switch (hosts.kind) {
            case HostPattern::Kind::name:
                return names[hosts.name];
            case HostPattern::Kind::below_name:
                return hosts.labels.empty() ? parents[hosts.name] : labels_by_parent[hosts.name][hosts.labels];
            case HostPattern::Kind::network:
                prefix_lengths.insert(hosts.network.bits);
                return networks[hosts.network];
            case HostPattern::Kind::every_name:
                return every_name;
            case HostPattern::Kind::everything:
                break;
        }
        return everything;
    }

    template <typename Use>
    void visit_labels(std::string_view front, std::string_view parent, const Use& use) const {
        const auto found = labels_by_parent.find(parent);
        if (found == labels_by_parent.end()) return;
        for (const auto& [labels, buckets] : found->second)
            if (labels_match(labels, front)) use(buckets);
    }

    // Calls `use` with each bucket that matches, the most specific first.
    template <typename Use>
    void visit(std::string_view name, const std::optional<IpAddress>& address, std::uint16_t port, Use use) const {
        const auto visit_ports = [&](const BucketsByPorts& buckets) {
            if (buckets.empty()) return;
            for (const Ports ports :
                 {Ports{Ports::Kind::one, port}, Ports{Ports::Kind::web}, Ports{Ports::Kind::all}}) {
                const auto found = buckets.find(ports);
                if (found != buckets.end() && ports.contains(port)) use(found->second);
            }
        };
        const auto visit_key = [&](const auto& table, const auto& key) {
            if (table.empty()) return;
            if (const auto found = table.find(key); found != table.end()) visit_ports(found->second);
        };
        if (address) {
            for (const unsigned bits : prefix_lengths) visit_key(networks, Network{address->first_bits(bits), bits});
        } else {
            visit_key(names, name);
            for (auto dot = name.find('.'); dot != std::string_view::npos; dot = name.find('.', dot + 1)) {
                visit_labels(name.substr(0, dot), name.substr(dot + 1), visit_ports);
                visit_key(parents, name.substr(dot + 1));
            }
            visit_ports(every_name);
        }
        visit_ports(everything);
    }

    bool covers_with_one_rule(const Rule& rule) const {
        // A stand-in that only rules at least as wide can match: no name has an empty label, and no port is 0.
        const auto& hosts = rule.hosts;
        const auto name = hosts.kind == HostPattern::Kind::name ? hosts.name : hosts.labels + '.' + hosts.name;
        const auto address =
            hosts.kind == HostPattern::Kind::network ? std::optional(hosts.network.base) : std::nullopt;
        const auto path = rule.path ? rule.path->segments() : Segments();
        const auto covers_it = [&](const Rule* mine) { return mine && mine->covers(rule); };
        bool covered = false;
        visit(name, address, hosts.ports.number, [&](const Bucket& bucket) {
            covered =
                covered || covers_it(bucket.match.whole) || (bucket.partial && bucket.partial->find(path, covers_it));
        });
        return covered;
    }
};

RuleIndex::RuleIndex(std::vector<Rule> rules) : tables_(std::make_unique<Tables>()) {
    tables_->rules = std::move(rules);
    for (const auto& rule : tables_->rules) tables_->place_of(rule.hosts)[rule.hosts.ports].add(rule);
}

RuleIndex::RuleIndex(RuleIndex&& other) noexcept = default;
RuleIndex::~RuleIndex() = default;

RuleIndex::Match RuleIndex::find(const Destination& destination) const {
    Match match;
    tables_->visit(destination.host.text(), destination.host.address(), destination.port, [&](const Bucket& bucket) {
        if (!match.whole) match.whole = bucket.match.whole;
        if (!match.partial) match.partial = bucket.match.partial;
        match.has_paths = match.has_paths || bucket.match.has_paths;
    });
    return match;
}

const Rule* RuleIndex::find_request(const Destination& destination, std::string_view method, const Segments* path,
                                    PatternReading reading) const {
    const auto matches = [&](const Rule* rule) {
        if (!rule->methods.empty() && std::ranges::find(rule->methods, method) == rule->methods.end()) return false;
        return !rule->path || (path && rule->path->matches(*path, reading));
    };
    const auto segments = path ? std::span(*path) : std::span<const std::string>();
    const Rule* found = nullptr;
    tables_->visit(destination.host.text(), destination.host.address(), destination.port, [&](const Bucket& bucket) {
        if (!found && bucket.partial) found = bucket.partial->find(segments, matches);
    });
    return found;
}

bool RuleIndex::covers(const Rule& rule) const {
    if (rule.hosts.ports.kind != Ports::Kind::web) return tables_->covers_with_one_rule(rule);
    return std::ranges::all_of(std::array<std::uint16_t, 2>{443, 80}, [&](std::uint16_t port) {
        Rule on_port = rule;
        on_port.hosts.ports = {Ports::Kind::one, port};
        return tables_->covers_with_one_rule(on_port);
    });
}

}  // namespace postern::policy
