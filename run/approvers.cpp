#include "run/approvers.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "run/approvals/board.hpp"
#include "run/approvals/reviewer.hpp"

namespace postern::run {
namespace {

OutsideProgram find_reviewer(const policy::Policy& policy, const WritablePlaces& places) {
    const auto& reviewer = policy.reviewer;
    try {
        return {{*reviewer.value}, places};
    } catch (const Error& error) {
        throw Error(fmt::format(
            "cannot use the reviewer ({}): {}{}", reviewer.source, error.what(),
            policy.requests.write.empty()
                ? ""
                : "\nthe paths of --request-write count as writable: request none that holds the reviewer"));
    }
}

}  // namespace

Approvers::Approvers(proxy::EventLoop& loop, audit::AuditLog& log, const Setup& setup,
                     std::optional<Answerer> person_elsewhere, std::vector<std::string> masked_command) {
    const auto& site = setup.site;
    const auto& policy = setup.policy;
    std::vector<Answerer> answerers;
    if (policy.reviewer.value) {
        auto program = find_reviewer(policy, setup.places);
        reviewer_ = program.file();
        answerers.push_back(reviewer_answerer(loop, std::move(program),
                                              setup.options.answer_within.value_or(limits::reviewer_timeout),
                                              policy.files.mode.value));
    }
    if (policy.ask.value) {
        if (!person_elsewhere)
            person_.emplace(loop, setup.places.resolve_unless_redirected(board_folder(site.folders)),
                            log.file().run_id());
        ask_person_ = person_ ? one_at_a_time(loop, person_->answerer()) : std::move(*person_elsewhere);
        ask_person_->timeout = setup.options.answer_within.value_or(limits::person_timeout);
        answerers.push_back(*ask_person_);
    }
    approvals_ = std::make_shared<Approvals>(loop, log, site.folders, Question{std::move(masked_command), setup.folder},
                                             std::move(answerers));
}

void Approvers::insist_on_requests(const policy::Policy& policy) {
    auto requests = policy.requests;
    std::erase_if(requests.rules, [&](const policy::Rule& wanted) {
        // A wide rule is no reason to skip the question for an address, which a rule of its own may unlock.
        const auto allows = [&](const policy::Rule& rule) {
            return wanted.hosts.kind == policy::HostPattern::Kind::network ? rule.text == wanted.text
                                                                           : rule.covers(wanted);
        };
        return std::ranges::any_of(policy.allow, allows);
    });
    if (requests.any()) approvals_->insist_on(requests);
}

void Approvers::protect_reviewer(launcher::FileRequest& request) const {
    if (reviewer_) request.own_files.push_back(*reviewer_);
}

std::optional<launcher::OwnTerminal> Approvers::own_terminal() {
    if (!person_ || !person_->relay()) return std::nullopt;
    return person_->relay()->open();
}

void Approvers::close() {
    approvals_->close();
    if (person_ && person_->relay()) person_->relay()->close();
}

}  // namespace postern::run
