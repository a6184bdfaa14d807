#pragma once

#include <memory>
#include <optional>

#include "base/process/outside_program.hpp"
#include "run/approvals/approvals.hpp"
#include "run/approvals/person.hpp"
#include "run/stages.hpp"

namespace postern::run {

// Whoever a run may ask: its reviewer, and after a no from that, the user.
class Approvers {
public:
    Approvers(proxy::EventLoop& loop, audit::AuditLog& log, const Setup& setup,
              std::optional<Answerer> person_elsewhere, std::vector<std::string> masked_command);

    // Asks for what is requested and not allowed already. Throws Error unless there is a yes.
    void insist_on_requests(const policy::Policy& policy);

    void protect_reviewer(launcher::FileRequest& request) const;

    // For the command, if the user is to be asked on the terminal that it would otherwise share.
    std::optional<launcher::OwnTerminal> own_terminal();

    // Null if there is nobody to ask.
    std::shared_ptr<proxy::Approver> approver() const { return ask_person_ || reviewer_ ? approvals_ : nullptr; }

    // For the commands of an agent, whose processes have no terminal.
    const std::optional<Answerer>& person() const { return ask_person_; }

    // The command has ended.
    void close();

private:
    std::optional<std::filesystem::path> reviewer_;
    std::optional<Person> person_;
    std::optional<Answerer> ask_person_;
    std::shared_ptr<Approvals> approvals_;
};

}  // namespace postern::run
