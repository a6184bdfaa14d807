#include "policy/repos/repo_judge.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/repos/graphql.hpp"
#include "policy/repos/host_request.hpp"
#include "policy/repos/push_commands.hpp"
#include "policy/repos/strict_json.hpp"
#include "policy/repos/write_check.hpp"
#include "policy/repos/write_input.hpp"
#include "policy/request_path.hpp"

namespace postern::policy {
namespace {

bool is_unpublished(const NumberedHosts& numbered, const Destination& destination) {
    if (!numbered.hosts.matches(destination)) return false;
    const auto& name = destination.host.text();
    const auto digits = std::string_view(name).substr(0, name.find('.')).substr(numbered.hosts.labels.find('*'));
    return std::ranges::none_of(numbered.ranges, [&](const auto& range) {
        const unsigned number = parse_port(digits).value_or(0);
        return digits == std::to_string(number) && number >= range.first && number <= range.second;
    });
}

// Rails, behind both hosts, takes _method in place of the method of a POST.
bool has_method_parameter(std::string_view query) {
    auto text = percent_decoded(query).value_or(std::string(query));
    std::ranges::replace_if(text, [](char letter) { return letter == '?' || letter == ';'; }, '&');
    return text.find("&_method") != std::string::npos;
}

// One request's ruling. A function that gives false has left its ruling in `check_`.
class RequestJudging {
public:
    RequestJudging(const RepoJudge& judge, const CodeHost& host, const RepoRequest& request)
        : host_(&host), request_(&request), scopes_(judge.scopes), check_(host, judge.scopes, request) {}

    RepoRuling rule() && {
        try {
            if (is_own_host() &&
                passes(HostRequest::of(*host_, request_->destination, request_->method, request_->target))) {
                check_.ruling.step = RepoRuling::Step::pass;
            }
        } catch (const Error& error) {
            check_.block(fmt::format("{} cannot be judged: {}", check_.subject, error.what()), {}, Reason::malformed);
        }
        return std::move(check_.ruling);
    }

private:
    bool is_own_host() {
        const auto& destination = request_->destination;
        const auto is_foreign = [&](const NumberedHosts& numbered) { return is_unpublished(numbered, destination); };
        if (std::ranges::none_of(host_->numbered, is_foreign)) return true;
        if (std::ranges::any_of(scopes_, [&](const RepoScope& scope) { return scope.names_host(destination); }))
            return true;
        return check_.block(
            fmt::format("anyone can take such a name, and this one is not known to be {}'s", host_->names.front()),
            scopes_.front().allow_fix("GET " + rule_for(destination)), Reason::not_allowed);
    }

    bool passes(const HostRequest& sorted) {
        using enum HostRequest::Kind;
        const bool is_plain_read = sorted.kind == read && request_->method != "POST";
        if (is_plain_read && request_->has_body) throw Error("it has a body, which its method does not take");
        if (request_->method == "POST" && has_method_parameter(query()))
            throw Error("its query would change its method");
        switch (sorted.kind) {
            case read:
                return true;
            case graphql:
                return passes_graphql();
            case lfs_batch:
                return passes_lfs_batch(sorted.repository);
            case git_write:
                if (request_->method == "GET") check_.subject = "a push";
                return check_.may_write(sorted.repository, RepoAccess::write);
            case push:
                return passes_push(sorted.repository);
            case rest:
                return passes_rest(sorted);
            case unlisted:
                break;
        }
        return passes_unlisted();
    }

    std::string_view query() const {
        return request_->target.substr(std::min(request_->target.find('?'), request_->target.size()));
    }

    bool has_json(std::string condition) {
        if (query().size() > 1) throw Error("its query could override its body: send every parameter as JSON");
        return request_->body || check_.ask(RepoRuling::Step::read_json, std::move(condition));
    }

    bool passes_unlisted() {
        const auto& [destination, method, target] = std::tie(request_->destination, request_->method, request_->target);
        for (const auto& scope : scopes_) {
            check_.ruling.lifted_by = scope.rule_naming(destination, method, target);
            if (check_.ruling.lifted_by) continue;
            const auto rule = Rule::for_request(destination, method, path_readings(target));
            const bool can_be_named = rule.path && !rule.methods.empty();
            return check_.block(fmt::format("{} is not among the everyday writes within a repository{}", check_.subject,
                                            scope.decided_by()),
                                can_be_named ? scope.allow_fix(rule.text) : scope.repo_fix("*"));
        }
        return true;
    }

    bool passes_push(const std::string& repository) {
        check_.subject = "a push";
        if (!check_.may_write(repository, RepoAccess::write)) return false;
        const auto limit = check_.ref_limit(repository);
        if (!limit) return true;
        const auto push = request_->body ? PushCommands::parse(*request_->body) : std::nullopt;
        if (!push) return check_.ask(RepoRuling::Step::read_push, "each ref is within " + *limit);
        const auto may_move = [&](const std::string& ref) { return check_.may_move(repository, ref); };
        // On GitLab, an option can merge the branch.
        if (push->asks_for("push-options")) check_.subject = "a push with options";
        if (std::ranges::all_of(push->refs, may_move) &&
            (!push->asks_for("push-options") || check_.may_move(repository, {}))) {
            return true;
        }
        const auto& verdict = check_.ruling.verdict;
        const auto reason = fmt::format("postern: {}", reason_code(verdict.reason));
        const auto fix = verdict.fix.empty() ? "" : fmt::format("To allow it: {}\n", printable(verdict.fix));
        check_.ruling.git_report =
            push->rejection(reason, fmt::format("{}: {}\n{}", reason, printable(verdict.why), fix));
        return false;
    }

    bool passes_lfs_batch(const std::string& repository) {
        if (!has_json("it downloads, or its repository may be written to")) return false;
        const bool downloads = parse_strict_object(*request_->body)["operation"] == "download";
        check_.ruling.lfs_batch = downloads ? LfsBatch::download : LfsBatch::upload;
        if (downloads) return true;
        check_.subject = "an LFS upload";
        return check_.may_write(repository, RepoAccess::write);
    }

    bool passes_rest(const HostRequest& sorted) {
        const auto repository = sorted.lookup.empty() ? sorted.repository : check_.look_up({sorted.lookup});
        const auto& writes = *sorted.writes;
        if (!repository || !check_.may_write(*repository, writes.needs)) return false;
        if (writes.needs == RepoAccess::contribute && !host_->text_commands.empty()) {
            if (!has_json("its text holds no command to the host")) return false;
            if (!request_->body->empty() && !has_no_command(parse_strict_object(*request_->body))) return false;
        }
        const auto limit = writes.moves.empty() ? std::nullopt : check_.ref_limit(*repository);
        if (!limit) return true;
        if (const auto prefix = writes.moves.substr(0, writes.moves.find('{')); writes.moves == prefix + "{**}") {
            if (query().size() > 1) throw Error("its query could override its path");
            return std::ranges::all_of(sorted.tails,
                                       [&](const auto& tail) { return check_.may_move(*repository, prefix + tail); });
        }
        if (!writes.moves.ends_with('}')) return check_.may_move(*repository, {});
        if (!has_json("the ref that it moves is within " + *limit)) return false;
        return check_.may_move(*repository, moved_ref(writes.moves, parse_strict_object(*request_->body)));
    }

    bool passes_graphql() {
        if (request_->method != "POST") throw Error("send GraphQL by POST");
        if (!has_json("it holds only queries, and listed mutations within a repository that may be written to"))
            return false;
        return std::ranges::all_of(find_mutations(*request_->body),
                                   [&](const Mutation& one) { return passes_mutation(one); });
    }

    bool passes_mutation(const Mutation& mutation) {
        check_.subject = "the mutation " + mutation.name.substr(0, 100);
        const auto lists_it = [&](const WriteList& list) {
            return std::ranges::count(list.mutations, mutation.name) > 0;
        };
        const auto writes = std::ranges::find_if(host_->writes, lists_it);
        if (writes == host_->writes.end()) {
            return check_.block(fmt::format("{} is not among the everyday writes within a repository{}", check_.subject,
                                            scopes_.front().decided_by()),
                                scopes_.front().repo_fix("*"));
        }
        if (!has_no_command(mutation.arguments)) return false;
        auto targets = MutationTargets::of(*host_, mutation.arguments);
        for (const auto& id : targets.ids) {
            const auto repository = check_.look_up({std::string(request_->target), node_lookup_body(*host_, id)});
            if (!repository) return false;
            targets.repositories.push_back(*repository);
        }
        const auto* input = mutation.arguments.if_contains("input");
        const auto ref = input && input->is_object() ? moved_ref(writes->moves, input->get_object()) : std::nullopt;
        return std::ranges::all_of(targets.repositories, [&](const std::string& repository) {
            return check_.may_write(repository, writes->needs) &&
                   (writes->moves.empty() || check_.may_move(repository, ref));
        });
    }

    bool has_no_command(const boost::json::object& input) {
        const auto command = find_text_command(*host_, input);
        return !command || check_.block(fmt::format("{} has a line that starts with {}, which the host would carry out",
                                                    check_.subject, *command),
                                        scopes_.front().repo_fix("*"));
    }

    const CodeHost* host_;
    const RepoRequest* request_;
    std::span<const RepoScope> scopes_;
    WriteCheck check_;
};

}  // namespace

const CodeHost* RepoJudge::find_host(const Destination& destination) const {
    const auto matches = [&](const HostPattern& pattern) { return pattern.matches(destination); };
    const auto found =
        std::ranges::find_if(hosts, [&](const auto& host) { return std::ranges::any_of(host->hosts, matches); });
    return found == hosts.end() ? nullptr : found->get();
}

RepoRuling RepoJudge::judge(const RepoRequest& request) const {
    const CodeHost* host = find_host(request.destination);
    if (!host || scopes.empty()) return {.step = RepoRuling::Step::pass};
    return RequestJudging(*this, *host, request).rule();
}

}  // namespace postern::policy
