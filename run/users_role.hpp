#pragma once

#include "run/agents/agent_settings.hpp"
#include "run/commands/choice.hpp"
#include "run/commands/dispatcher.hpp"
#include "run/learning.hpp"
#include "run/stages.hpp"

namespace postern::run {

// Runs the command that the user gave, and serves the requests from its fence.
class UsersRole : public Role {
public:
    // `spawner` is null unless the command is an agent, or a line with parts. Throws Error.
    UsersRole(proxy::EventLoop& loop, Spawner* spawner, EntryChoice choice, AgentSettings agent, Setup& setup,
              Result& result);

    void complete(launcher::FileRequest& request) override;
    void complete(launcher::FenceSpec& spec, const launcher::FilePlan& plan, const masking::Vault& vault) override;
    void start(launcher::Fence& fence, const Services& services) override;
    bool gather_traffic() override;
    void ended(bool runs_on) override;
    bool keeps_exit_code() const override { return setup_->has("--keep-exit-code"); }

    // For the report, once the exit code is settled: the agent was told of its commands' blocks.
    void add_commands_traffic();

private:
    proxy::EventLoop* loop_;
    Spawner* spawner_;
    EntryChoice choice_;
    AgentSettings agent_;
    const Setup* setup_;
    Result* result_;
    Learning learning_;
    Lineage lineage_;
    std::optional<Dispatcher> dispatcher_;
    Dispatcher::Traffic traffic_;
};

}  // namespace postern::run
