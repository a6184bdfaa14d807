#include "run/approvals/approvals.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "audit/format.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/say.hpp"
#include "policy/saving.hpp"

namespace postern::run {
namespace {

Answer unanswered(std::string note) {
    return {Choice::no, "nobody", std::move(note)};
}

// As in an allow rule, one answer covers both web ports.
std::string rule_to_ask_for(const policy::Destination& destination) {
    auto pattern = policy::HostPattern::of(destination);
    if (policy::Ports{}.contains(destination.port)) pattern.ports = {};
    return pattern.text(policy::Purpose::allow);
}

policy::Verdict verdict_after(const Answer& answer, const std::string& rule, policy::Verdict block) {
    if (answer.yes()) {
        return {.allowed = true, .rule = rule, .source = {policy::Source::Kind::approval, "approval: " + answer.by}};
    }
    block.reason = policy::Reason::not_approved;
    block.why = answer.note;
    block.approvable = false;
    return block;
}

}  // namespace

Approvals::Approvals(proxy::EventLoop& loop, audit::AuditLog& log, UserFolders folders, Question about,
                     std::vector<Answerer> answerers)
    : loop_(&loop),
      log_(&log),
      folders_(std::move(folders)),
      about_(std::move(about)),
      answerers_(std::move(answerers)) {}

void Approvals::insist_on(const policy::Requests& requests) {
    auto question = about_;
    question.before_start = true;
    for (const auto& rule : requests.rules) question.hosts.push_back(rule.text);
    for (const auto& rule : requests.repos) question.repos.push_back(rule.text);
    for (const auto& path : requests.write) question.write.push_back(path.value);
    question.unconfined = requests.unconfined;

    auto result = unanswered("there is nobody to ask; the user can add --ask or --reviewer PROGRAM");
    if (answerers_.empty()) {
        record(question, result);
    } else {
        result.note = "the question was interrupted";
        waiting_.push_back({question, {[&](Answer answer) {
                                result = std::move(answer);
                                loop_->stop();
                            }}});
        pose_to(0);
        loop_->run();
    }
    log_->insist();
    if (!result.yes())
        throw Error(fmt::format("the request {} was refused (not-approved): {}", question.wishes(), result.note));
}

void Approvals::ask(const audit::Traffic& traffic, const policy::Verdict& block,
                    std::function<void(policy::Verdict)> answer) {
    const auto& destination = *traffic.destination;
    const auto rule = rule_to_ask_for(destination);
    Reply reply = [rule, block, answer = std::move(answer)](const Answer& given) {
        answer(verdict_after(given, rule, block));
    };
    const auto same =
        std::ranges::find_if(waiting_, [&](const Waiting& one) { return one.question.hosts.front() == rule; });
    if (same != waiting_.end() && same->replies.size() > limits::connections_on_a_question) {
        reply(unanswered(
            fmt::format("{} connections have waited for this answer already", limits::connections_on_a_question)));
    } else if (same != waiting_.end()) {
        same->replies.push_back(std::move(reply));
    } else if (const auto known = answer_without_asking(rule)) {
        reply(*known);
    } else {
        auto question = about_;
        question.hosts = {rule};
        question.process = traffic.process();
        const auto keep = [this, destination](const Answer& given) {
            if (given.choice == Choice::always) save(destination);
        };
        waiting_.push_back({std::move(question), {keep, std::move(reply)}});
        if (waiting_.size() == 1) pose_to(0);
    }
}

void Approvals::close() {
    closed_ = true;
    open_question_.reset();
    deadline_.reset();
    const auto silence = unanswered("the command ended before there was an answer");
    while (!waiting_.empty()) {
        record(waiting_.front().question, silence);
        conclude(silence);
    }
}

std::optional<Answer> Approvals::answer_without_asking(const std::string& rule) const {
    if (const auto known = decided_.find(rule); known != decided_.end()) return known->second;
    if (closed_) return unanswered("the command ended before anyone could be asked");
    if (waiting_.size() >= limits::waiting_questions) {
        return unanswered(fmt::format("{} other hosts were waiting for an answer", limits::waiting_questions));
    }
    if (decided_.size() + waiting_.size() >= limits::questions_in_a_run) {
        return unanswered(fmt::format("this run has asked about {} hosts already", limits::questions_in_a_run));
    }
    return std::nullopt;
}

void Approvals::pose_to(std::size_t index) {
    const auto& answerer = answerers_[index];
    auto silence = unanswered(fmt::format("{} gave no answer in {} s", answerer.name, answerer.timeout.count()));
    auto timeout = answerer.timeout;
    try {
        open_question_ =
            answerer.pose(waiting_.front().question, [this, index](const Answer& answer) { hear(index, answer); });
    } catch (const Error& error) {
        silence.note = error.what();
        timeout = {};
    }
    deadline_ = loop_->after(timeout, [this, index, silence] { hear(index, silence); });
}

void Approvals::hear(std::size_t index, const Answer& answer) {
    open_question_.reset();
    deadline_.reset();
    record(waiting_.front().question, answer);
    if (!answer.yes() && index + 1 < answerers_.size()) {
        pose_to(index + 1);
    } else {
        conclude(answer);
    }
}

void Approvals::conclude(const Answer& answer) {
    const auto done = std::move(waiting_.front());
    waiting_.pop_front();
    if (!done.question.before_start && answer.choice != Choice::once) decided_[done.question.hosts.front()] = answer;
    if (!waiting_.empty() && !closed_) pose_to(0);
    for (const auto& reply : done.replies) reply(answer);
}

void Approvals::record(const Question& question, const Answer& answer) {
    log_->add(audit::audit_event::approval, [&](JsonObject& line) {
        line.texts("hosts", question.hosts).texts("write", question.write).boolean("unconfined", question.unconfined);
        if (!question.repos.empty()) line.texts("repos", question.repos);
        line.boolean("approved", answer.yes()).text("answer", choice_name(answer.choice)).text("by", answer.by);
        audit::write_process(line.text_if_any("note", answer.note), question.process);
    });
}

void Approvals::save(const policy::Destination& destination) const {
    try {
        policy::save_approval(folders_, destination);
    } catch (const Error& error) {
        say(fmt::format("{} is allowed for this run only: {}", destination.text(), error.what()));
    }
}

}  // namespace postern::run
