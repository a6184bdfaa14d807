#pragma once

#include <deque>
#include <map>
#include <vector>

#include "audit/audit_log.hpp"
#include "base/paths/user_folders.hpp"
#include "policy/policy.hpp"
#include "proxy/route/client.hpp"
#include "run/approvals/answerer.hpp"

namespace postern::run {

// Puts a run's questions, one at a time, to each answerer in turn until one says yes, and logs every answer.
class Approvals : public proxy::Approver {
public:
    // `about` holds the command and its folder.
    Approvals(proxy::EventLoop& loop, audit::AuditLog& log, UserFolders folders, Question about,
              std::vector<Answerer> answerers);

    // Runs the loop until there is an answer. Throws Error unless it is a yes.
    void insist_on(const policy::Requests& requests);

    void ask(const audit::Traffic& traffic, const policy::Verdict& block,
             std::function<void(policy::Verdict)> answer) override;

    // The command has ended: open questions get a no, and no more are put.
    void close();

private:
    struct Waiting {
        Question question;
        std::vector<Reply> replies;
    };

    void pose_to(std::size_t index);
    void hear(std::size_t index, const Answer& answer);
    void conclude(const Answer& answer);
    void record(const Question& question, const Answer& answer);
    void save(const policy::Destination& destination) const;
    std::optional<Answer> answer_without_asking(const std::string& rule) const;

    proxy::EventLoop* loop_;
    audit::AuditLog* log_;
    UserFolders folders_;
    Question about_;
    std::vector<Answerer> answerers_;
    std::map<std::string, Answer> decided_;  // by rule
    std::deque<Waiting> waiting_;            // the first is open
    proxy::EventLoop::Subscription open_question_;
    proxy::EventLoop::Subscription deadline_;
    bool closed_ = false;
};

}  // namespace postern::run
