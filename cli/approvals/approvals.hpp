#pragma once

#include <deque>
#include <map>
#include <vector>

#include "audit/audit_log.hpp"
#include "base/user_folders.hpp"
#include "cli/approvals/answerer.hpp"
#include "policy/policy.hpp"
#include "proxy/client.hpp"

namespace postern {

// Puts a run's questions, one at a time, to each answerer in turn until one says yes, and logs every answer.
class Approvals : public Approver {
public:
    // `about` holds the command and its folder.
    Approvals(EventLoop& loop, AuditLog& log, UserFolders folders, Question about, std::vector<Answerer> answerers);

    // Runs the loop until there is an answer. Throws Error unless it is a yes.
    void insist_on(const Requests& requests);

    void ask(const Destination& destination, const Verdict& block, std::function<void(Verdict)> answer) override;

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
    void save(const Destination& destination) const;
    std::optional<Answer> answer_without_asking(const std::string& rule) const;

    EventLoop* loop_;
    AuditLog* log_;
    UserFolders folders_;
    Question about_;
    std::vector<Answerer> answerers_;
    std::map<std::string, Answer> decided_;  // by rule
    std::deque<Waiting> waiting_;            // the first is open
    EventLoop::Subscription open_question_;
    EventLoop::Subscription deadline_;
    bool closed_ = false;
};

}  // namespace postern
