#pragma once

#include "run/commands/choice.hpp"
#include "run/commands/dispatcher.hpp"
#include "run/learning.hpp"
#include "run/stages.hpp"

namespace postern::run {

// Runs the command that the user gave, and serves the requests from its fence.
class UsersRole : public Role {
public:
    // `spawner` is null unless the command is an agent, or a line with parts. Throws Error.
    UsersRole(proxy::EventLoop& loop, Spawner* spawner, EntryChoice choice, Setup& setup, Result& result);

    void complete(launcher::FenceSpec& spec) override;
    void start(launcher::Fence& fence, const Services& services) override;
    bool gather_traffic() override;
    void ended() override;
    bool keeps_exit_code() const override { return setup_->has("--keep-exit-code"); }

    // For the report, once the exit code is settled: the agent was told of its commands' blocks.
    void add_commands_traffic();

private:
    proxy::EventLoop* loop_;
    Spawner* spawner_;
    EntryChoice choice_;
    const Setup* setup_;
    Result* result_;
    Learning learning_;
    Environment environment_;
    std::optional<Dispatcher> dispatcher_;
    Dispatcher::Traffic traffic_;
};

}  // namespace postern::run
