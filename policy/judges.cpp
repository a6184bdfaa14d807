#include "policy/judges.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/core.h>

#include <algorithm>

#include "base/shell_words.hpp"
#include "base/text.hpp"
#include "policy/address_guard.hpp"
#include "policy/entry_as_fix.hpp"
#include "policy/repos/repo_judges.hpp"
#include "policy/request_path.hpp"
#include "policy/rule_index.hpp"

namespace postern::policy {
namespace {

Verdict allowed_by(const Rule& rule) {
    return {.allowed = true, .rule = rule.text, .source = rule.source};
}

Verdict denied_by(const Rule& rule) {
    return {.reason = Reason::denied,
            .rule = rule.text,
            .source = rule.source,
            .why = fmt::format("the deny rule '{}' ({}) covers it", rule.text, rule.source),
            .foreseen = true};
}

Verdict ambiguous_path() {
    return {.reason = Reason::malformed,
            .why =
                "a path rule applies, and servers differ on what this path means: send it without dot segments, "
                "backslashes or double escapes"};
}

// The rules that lift the built-in deny of cloud metadata.
std::vector<Rule> rules_naming_metadata(const std::vector<Rule>& allow) {
    std::vector<Rule> rules;
    std::ranges::copy_if(allow, std::back_inserter(rules), [](const Rule& rule) {
        const auto& network = rule.hosts.network;
        return rule.hosts.kind == HostPattern::Kind::network && network.is_one_address() &&
               is_cloud_metadata(network.base);
    });
    return rules;
}

// A rule for /a%2fb allows what a server may make of that request, but not a request for /a/b.
const Rule* find_allowing_each(const RuleIndex& allow, const Destination& destination, std::string_view method,
                               const std::vector<Segments>& readings) {
    if (readings.empty()) return nullptr;
    for (const auto& other : std::span(readings).subspan(1)) {
        if (!allow.find_request(destination, method, &other, PatternReading::any)) return nullptr;
    }
    return allow.find_request(destination, method, &readings.front());
}

bool names_metadata(const Destination& destination) {
    return destination.host.address() && is_cloud_metadata(*destination.host.address());
}

class PolicyJudge final : public Judge {
public:
    explicit PolicyJudge(const Policy& policy)
        : allow_(policy.allow),
          metadata_allow_(rules_naming_metadata(policy.allow)),
          deny_(policy.deny),
          reserved_(policy.reserved),
          allow_private_(values_of(policy.allow_private)),
          inspect_(policy.inspect.value),
          learn_(policy.learn.value),
          has_gateway_(policy.gateway.value),
          has_approver_(policy.ask.value || policy.reviewer.value) {
        for (const auto& lock : policy.locks) {
            if (lock.allow_within) locks_.push_back({RuleIndex(*lock.allow_within), lock.source});
            if (!lock.options) options_locked_ = true;
        }
    }

    Verdict judge_connection(const Destination& destination) const override {
        const auto denied = find_denied(destination);
        if (denied.whole) return denied_by(*denied.whole);
        const auto listed = allow_for(destination).find(destination);
        Verdict verdict = listed.any() ? allowed_by(*listed.any()) : judge_unlisted(destination);
        const bool rules_need_requests = denied.partial || (listed.partial && !listed.whole);
        verdict.per_request = inspect_ || rules_need_requests;
        verdict.may_be_opaque = !rules_need_requests && !(inspect_ && Ports{}.contains(destination.port));
        return verdict;
    }

    Verdict judge_request(const Destination& destination, std::string_view method,
                          std::string_view target) const override {
        const auto denied = find_denied(destination);
        if (denied.whole) return denied_by(*denied.whole);
        if (denied.partial) {
            if (auto block = find_request_denied(destination, method, target, denied.has_paths)) return *block;
        }
        const auto& allow = allow_for(destination);
        const auto listed = allow.find(destination);
        if (listed.whole) return allowed_by(*listed.whole);
        if (!listed.partial) return judge_unlisted(destination);
        if (const Rule* rule = allow.find_request(destination, method, nullptr)) return allowed_by(*rule);

        const auto readings = path_readings(target);
        if (readings.empty() && listed.has_paths) return ambiguous_path();
        const Rule* rule = find_allowing_each(allow, destination, method, readings);
        return rule ? allowed_by(*rule) : outside_path_rules(destination, method, readings, *listed.partial);
    }

    Verdict judge_address(const Destination& destination, const IpAddress& address,
                          std::span<const IpAddress> own) const override {
        const Destination resolved{Host(address), destination.port};
        if (const Rule* rule = find_denied(resolved).whole) return denied_by(*rule);
        const bool is_direct = destination.host.address() == address;
        if (is_cloud_metadata(address)) {
            const auto lifted = metadata_allow_.find(resolved);
            if (!(is_direct ? lifted.any() : lifted.whole)) return metadata_block(resolved);
        }
        // An address that the command named was let through by a rule or an approval, unless --learn did that.
        if (is_direct && !judge_connection(destination).learned) return {.allowed = true};

        const auto behind = address_behind(address).value_or(address);
        const bool is_own =
            std::ranges::any_of(own, [&](const auto& mine) { return mine == address || mine == behind; });
        const auto opens = [&](const Network& range) { return range.contains(address) || range.contains(behind); };
        if ((is_global(address) && !is_own) || std::ranges::any_of(allow_private_, opens)) return {.allowed = true};
        return {.reason = Reason::private_address,
                .why = fmt::format("it resolves to {}, which is {}", address.text(),
                                   is_own ? "this machine's own address" : "not a public address"),
                .fix = options_locked_ ? fmt::format("allow_private: [\"{}\"] in your policy", address.text())
                                       : "--allow-private " + address.text()};
    }

private:
    struct Bound {
        RuleIndex rules;
        Source source;
    };

    const RuleIndex& allow_for(const Destination& destination) const {
        return names_metadata(destination) ? metadata_allow_ : allow_;
    }

    static std::optional<Destination> destination_behind(const Destination& destination) {
        const auto address = destination.host.address() ? address_behind(*destination.host.address()) : std::nullopt;
        return address ? std::optional(Destination{Host(*address), destination.port}) : std::nullopt;
    }

    RuleIndex::Match find_denied(const Destination& destination) const {
        const auto match = deny_.find(destination);
        const auto behind = destination_behind(destination);
        if (!behind) return match;
        const auto other = deny_.find(*behind);
        return {match.whole ? match.whole : other.whole, match.partial ? match.partial : other.partial,
                match.has_paths || other.has_paths};
    }

    std::optional<Verdict> find_request_denied(const Destination& destination, std::string_view method,
                                               std::string_view target, bool path_matters) const {
        auto readings = path_matters ? path_readings(target) : std::vector<Segments>(1);
        if (readings.empty()) return ambiguous_path();
        const auto behind = destination_behind(destination);
        const auto capitals = boost::to_upper_copy(std::string(method), std::locale::classic());
        for (auto& reading : readings) {
            for (auto& segment : reading) segment = lowered(segment);
            const Rule* rule = deny_.find_request(destination, capitals, &reading, PatternReading::any);
            if (!rule && behind) rule = deny_.find_request(*behind, capitals, &reading, PatternReading::any);
            if (rule) return denied_by(*rule);
        }
        return {};
    }

    const Bound* lock_against(const Rule& rule) const {
        const auto found = std::ranges::find_if(locks_, [&](const Bound& lock) { return !lock.rules.covers(rule); });
        return found == locks_.end() ? nullptr : &*found;
    }

    std::string option_allowing(const std::string& rule) const {
        return options_locked_ && has_approver_ ? "--request " + shell_word(rule) : fix_without_asking(rule);
    }

    // An approvable block stands only where nobody can be asked or the answer was no, so a request would fail too.
    std::string fix_without_asking(const std::string& rule) const {
        return options_locked_ ? entry_as_fix("allow", rule) : "--allow " + shell_word(rule);
    }

    Verdict metadata_block(const Destination& destination) const {
        const bool can_be_lifted = !lock_against(Rule::of(destination, {}));
        return {.reason = Reason::denied,
                .rule = destination.host.text(),
                .source = {Source::Kind::built_in, "built in"},
                .why = fmt::format("{} is a cloud metadata address, which hands out this machine's credentials",
                                   destination.host.text()),
                .fix = can_be_lifted ? option_allowing(rule_for(destination)) : ""};
    }

    Verdict judge_unlisted(const Destination& destination) const {
        if (names_metadata(destination)) return metadata_block(destination);
        if (const Bound* lock = lock_against(Rule::of(destination, {}))) {
            return {.source = lock->source,
                    .why = fmt::format("it is not on the allowlist, and the lock at {} keeps it off", lock->source)};
        }
        if (const Rule* rule = reserved_.find(destination).any()) {
            return {.why = fmt::format("it is allowed ({}), but not for this command", rule->source),
                    .fix = has_gateway_ ? "" : fix_without_asking(rule_for(destination)),
                    .approvable = !has_gateway_};
        }
        if (has_gateway_)
            return {.allowed = true, .rule = "left to the gateway", .source = Source::option("--gateway")};
        const auto& address = destination.host.address();
        if (learn_ && (!address || is_global(*address))) {
            return {.allowed = true, .rule = "--learn", .source = Source::option("--learn"), .learned = true};
        }
        return {
            .why = "it is not on the allowlist", .fix = fix_without_asking(rule_for(destination)), .approvable = true};
    }

    // The host is listed, so neither --learn nor an approval of the host widens what its rules say.
    Verdict outside_path_rules(const Destination& destination, std::string_view method,
                               const std::vector<Segments>& readings, const Rule& nearest) const {
        Rule wanted = Rule::for_request(destination, method, readings);
        return {.why = fmt::format("only some requests to it are allowed, as by '{}' ({}){}", nearest.text,
                                   nearest.source, learn_ ? ", and --learn never widens method or path rules" : ""),
                .fix = lock_against(wanted) ? "" : option_allowing(wanted.text)};
    }

    RuleIndex allow_;
    RuleIndex metadata_allow_;
    RuleIndex deny_;
    RuleIndex reserved_;
    std::vector<Network> allow_private_;
    std::vector<Bound> locks_;
    bool inspect_;
    bool learn_;
    bool has_gateway_;
    bool has_approver_;
    bool options_locked_ = false;
};

}  // namespace

std::shared_ptr<const Judge> make_judge(const Policy& policy) {
    return with_repos(std::make_shared<PolicyJudge>(policy), repo_judge_for(policy));
}

}  // namespace postern::policy
