#pragma once

#include <memory>
#include <optional>

#include "cli/approvals/approvals.hpp"
#include "cli/approvals/person.hpp"
#include "cli/run/run_options.hpp"
#include "cli/run/site.hpp"
#include "launcher/outside_program.hpp"

namespace postern {

// Whoever a run may ask: its reviewer, and after a no from that, the user.
class Approvers {
public:
    Approvers(EventLoop& loop, AuditLog& log, const Site& site, const Policy& policy, const RunOptions& options,
              const WritablePlaces& places, std::vector<std::string> masked_command);

    // Asks for what is requested and not allowed already. Throws Error unless there is a yes.
    void insist_on_requests(const Policy& policy);

    void protect_reviewer(FileRequest& request) const;

    // For the command, if the user is to be asked on the terminal that it would otherwise share.
    std::optional<OwnTerminal> own_terminal();

    // Null if there is nobody to ask.
    std::shared_ptr<Approver> approver() const { return person_ || reviewer_ ? approvals_ : nullptr; }

    // The command has ended.
    void close();

private:
    std::optional<std::filesystem::path> reviewer_;
    std::optional<Person> person_;
    std::shared_ptr<Approvals> approvals_;
};

}  // namespace postern
