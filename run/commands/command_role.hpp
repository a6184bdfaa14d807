#pragma once

#include "launcher/init/channel.hpp"
#include "run/commands/choice.hpp"
#include "run/commands/traffic_counts.hpp"
#include "run/stages.hpp"

namespace postern::run {

// A request from a fence, and what was made of it.
struct Asked {
    CommandRequest request;
    std::vector<Fd> descriptors;
    std::optional<McpServer> server;
    VariableChanges trusted;
    EntryChoice choice;
    HookScripts hooks;
    bool is_agents_hook = false;  // as opposed to a command of the model's
};

// Throws Error if the run has ended.
launcher::Message await_reply(const launcher::Channel& dispatcher);

// Runs a command for a process in another fence, which gets its messages and its ending.
class CommandRole : public Role {
public:
    CommandRole(proxy::EventLoop& loop, const launcher::Channel& dispatcher, const launcher::Channel& client,
                Asked asked, const Setup& setup, Result& result);

    void begin() override;
    std::optional<Answerer> person_elsewhere() override;
    void complete(launcher::FileRequest& request) override;
    void complete(launcher::FenceSpec& spec, const launcher::FilePlan& plan, const masking::Vault& vault) override;
    void start(launcher::Fence& fence, const Services& services) override;
    bool gather_traffic() override;
    void ended(bool runs_on) override;
    bool keeps_exit_code() const override { return line_speaks_ && result_->outcome.held.empty(); }

    // Once, with the result as it is. The caller's stderr is given up.
    void tell_caller();

private:
    void take_callers_stderr();
    void read_signal();
    void abandon(const char* why);
    bool was_told_to_stop() const;
    bool is_part() const { return asked_.request.kind == CommandRequest::Kind::part; }

    proxy::EventLoop* loop_;
    const launcher::Channel* dispatcher_;
    const launcher::Channel* client_;
    Asked asked_;
    const Setup* setup_;
    Result* result_;
    Environment environment_;
    launcher::Fence* started_ = nullptr;
    audit::Tally reported_;
    bool line_speaks_ = false;
    bool has_stderr_ = false;
    bool is_accepted_ = false;
    bool is_abandoned_ = false;
    bool is_told_ = false;
    proxy::EventLoop::Subscription signals_;
    proxy::EventLoop::Subscription run_ending_;
};

}  // namespace postern::run
