#include "policy/repos/write_check.hpp"

#include <boost/json/parse.hpp>
#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace postern::policy {
namespace {

std::string abridged(std::string_view text) {
    constexpr std::size_t longest = 200;
    return printable(text.substr(0, longest)) + (text.size() > longest ? "..." : "");
}

RepoAccess access_by(const RepoRule* rule) {
    return rule->kind == RepoRule::Kind::upstream ? RepoAccess::contribute : RepoAccess::write;
}

// Null if one of them allows every ref.
const RepoRule* limiting_rule(const std::vector<const RepoRule*>& rules) {
    const auto is_unlimited = [](const RepoRule* rule) { return rule->refs.empty(); };
    return rules.empty() || std::ranges::any_of(rules, is_unlimited) ? nullptr : rules.front();
}

}  // namespace

WriteCheck::WriteCheck(const CodeHost& host, std::span<const RepoScope> scopes, const RepoRequest& request)
    : subject(abridged(fmt::format("{} {}", request.method, request.target.substr(0, request.target.find('?'))))),
      host_(&host),
      scopes_(scopes),
      request_(&request) {}

bool WriteCheck::may_write(const std::string& repository, RepoAccess needs) {
    for (const auto& scope : scopes_) {
        const auto rules = scope.rules_for(*host_, repository);
        const auto* best = rules.empty() ? nullptr : *std::ranges::max_element(rules, {}, access_by);
        if (best && access_by(best) >= needs) {
            if (ruling.verdict.rule.empty())
                ruling.verdict = {.allowed = true, .rule = best->text, .source = best->source};
            continue;
        }
        const std::string_view others = scope.kind <= RepoScope::Kind::run_with_locked_options
                                            ? "is neither listed nor a remote that you gave this workspace (one that a "
                                              "fenced command set does not count)"
                                            : "is not listed";
        auto fix = scope.repo_fix(rule_naming(repository));
        if (const auto& last = scopes_.back(); !fix.empty() && &last != &scope) {  // a grant, after its gateway
            const auto suffices = [&](const RepoRule* rule) { return access_by(rule) >= needs; };
            if (std::ranges::none_of(last.rules_for(*host_, repository), suffices))
                fix += ", and " + last.repo_fix(rule_naming(repository));
        }
        return block(fmt::format("{} would write to {}, which {}{}", subject, abridged(repository),
                                 best ? "as the upstream takes only pull requests, issues and comments" : others,
                                 scope.decided_by()),
                     std::move(fix));
    }
    return true;
}

std::optional<std::string> WriteCheck::ref_limit(const std::string& repository) const {
    for (const auto& scope : scopes_) {
        if (const auto* rule = limiting_rule(scope.rules_for(*host_, repository))) return rule->text;
    }
    return {};
}

bool WriteCheck::may_move(const std::string& repository, const std::optional<std::string>& ref) {
    for (const auto& scope : scopes_) {
        const auto rules = scope.rules_for(*host_, repository);
        const auto* limit = limiting_rule(rules);
        const auto allows_it = [&](const RepoRule* rule) { return rule->allows_ref(*ref); };
        if (!limit || (ref && std::ranges::any_of(rules, allows_it))) continue;
        auto wanted = rule_naming(repository);
        if (ref && is_ref_name(*ref) && ref->find(',') == std::string::npos) {
            wanted = RepoRule::parse(fmt::format("{}:{}", wanted, *ref), {}).text;
        }
        block(fmt::format("{} {}, and '{}' ({}) limits the refs{}", subject,
                          ref ? "would move " + abridged(*ref) : "could move any ref", limit->text, limit->source,
                          scope.decided_by()),
              scope.repo_fix(wanted));
        ruling.verdict.rule = limit->text;
        ruling.verdict.source = limit->source;
        return false;
    }
    return true;
}

std::optional<std::string> WriteCheck::look_up(const RepoLookup& lookup) {
    const auto answer = request_->answers.find(lookup);
    if (answer == request_->answers.end()) {
        if (request_->answers.size() >= limits::repo_lookups) {
            throw Error(fmt::format("it writes to more than {} things at once", limits::repo_lookups));
        }
        ruling.lookup = lookup;
        ask(RepoRuling::Step::look_up, "the host says that its id lies in a repository that may be written to");
        return {};
    }
    boost::system::error_code error;
    const auto json = boost::json::parse(answer->second.body, error);
    for (const auto& pointer : host_->name_at) {
        const auto* name = answer->second.status == 200 ? json.find_pointer(pointer, error) : nullptr;
        if (auto path = name && name->is_string() ? repository_path(name->get_string()) : std::nullopt) return path;
    }
    block(fmt::format("{} names its target by an id, and the host, when asked, named no repository for that (HTTP {})",
                      subject, answer->second.status),
          answer->second.status == 401 ? "a valid token, given with --secret" : "");
    return {};
}

bool WriteCheck::block(std::string why, std::string fix, Reason reason) {
    ruling.step = RepoRuling::Step::block;
    ruling.verdict = {.reason = reason, .source = host_->source, .why = std::move(why), .fix = std::move(fix)};
    return false;
}

bool WriteCheck::ask(RepoRuling::Step step, std::string condition) {
    ruling.step = step;
    ruling.condition = std::move(condition);
    return false;
}

// An owner with a dot would be taken for a host.
std::string WriteCheck::rule_naming(const std::string& repository) const {
    return repository.find('.') < repository.find('/') ? host_->names.front() + '/' + repository : repository;
}

}  // namespace postern::policy
