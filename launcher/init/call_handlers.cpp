#include "launcher/init/call_handlers.hpp"

#include "launcher/calls/copy_renames.hpp"
#include "launcher/calls/cover_removals.hpp"
#include "launcher/calls/file_watch.hpp"
#include "launcher/calls/git_calls.hpp"
#include "launcher/calls/group_signals.hpp"
#include "launcher/calls/socket_broker.hpp"
#include "launcher/kernel/landlock.hpp"

namespace postern::launcher {

void add_call_handlers(CallService& calls, const Orders& orders, const Channel& reports) {
    const Landlock landlock;
    if (!landlock.guards_unix_sockets()) broker_unix_sockets(calls, orders.sockets);
    if (!landlock.guards_signals()) confine_group_signals(calls);
    const AskPostern ask = [&reports](const GitRequest& request) {
        reports.send(Topic::git, request);
        return reports.expect(Topic::git).read<GitAnswer>();
    };
    pass_on_git_calls(calls, orders.movable, ask);
    pass_on_removals(calls, orders.removable, ask);
    take_renames_over_copies(calls, orders.files);
    watch_files(calls, orders.watches_reads,
                [&reports](const FileAttempt& attempt) { reports.send(Topic::file_attempt, attempt); });
}

}  // namespace postern::launcher
