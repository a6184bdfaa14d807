#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/fd.hpp"
#include "base/process/ending.hpp"
#include "base/process/environment.hpp"
#include "launcher/file_plan.hpp"
#include "launcher/kernel/caller.hpp"

namespace postern::launcher {

class Channel;
class SocketSource;
struct Message;
enum class Topic : std::uint8_t;

// The proxy's port on 127.0.0.1 inside every fence: above the ephemeral range, and the same in each run.
inline constexpr std::uint16_t inside_proxy_port = 61080;

// A pseudo-terminal that the caller relays. It replaces each descriptor of the command's that is a terminal.
struct OwnTerminal {
    int descriptor = -1;                // the far side; the caller keeps its copy
    std::function<void()> before_stop;  // called from advance(), around postern's own stop
    std::function<void()> after_stop;
};

struct FenceSpec {
    std::vector<std::string> arguments;
    Environment environment;  // all that the command gets
    // Of two for one path the later counts. The fence adds its own: name-service files, ~/.npmrc without tokens.
    std::vector<MemoryFile> files;
    std::vector<std::uint16_t> forward_ports;
    std::optional<OwnTerminal> terminal;
    bool has_inner_program = false;
    // With a caller, the command has a session of its own, and what it starts may outlive it.
    std::optional<Caller> caller;
    std::vector<int> caller_descriptors;  // one for each of its numbers; the owner keeps them
};

struct ForwardedPort {
    std::uint16_t port = 0;
    Fd listener;
};

// Sockets that belong to the fence's network. All are bound, non-blocking and close-on-exec.
struct InsideSockets {
    Fd proxy;
    std::vector<Fd> captured;              // IPv4, then IPv6 if there is any; none if the kernel cannot capture
    Fd lookups;                            // UDP
    std::vector<ForwardedPort> forwarded;  // for each port 127.0.0.1, and ::1 if there is IPv6
    std::vector<Fd> handshakes;            // for those of `captured`, what divert_handshakes() gave
    Fd processes;                          // the fence's /proc
    Fd socket_table;                       // NETLINK_SOCK_DIAG; empty if the kernel has none
};

// One command in its fence. Call prepare(), then start(), then advance() whenever descriptor() is readable.
// Errors are thrown as Error, with cause and cure. Destroying it kills all that is inside.
class Fence {
public:
    // Forks the fence's first process, which sets up namespaces and network while the caller goes on.
    // That process starts as a copy of this one, and the command inherits from it. So make the Fence on the main
    // thread, before any other thread, before any secret or the environment is copied to the heap, and before
    // changing a signal's disposition or a resource limit. Leaves postern not dumpable. Failures wait for prepare().
    Fence();
    ~Fence();

    // Builds the rest of the fence, and waits until only the command's exec is left.
    InsideSockets prepare(const FilePlan& plan, const FenceSpec& spec);

    // After prepare(): what was applied and what this kernel lacks, for the opening line. Says nothing of files.
    const std::string& description() const;

    // After prepare(): the folder in memory that stands at `path`, without what is mounted in it.
    Fd open_mirror(const std::string& path) const;

    // Lets the command run. From now on signals sent to postern are passed on to it, once, and never end postern:
    // install no handlers of your own. A command that cannot be run says why on stderr, and ends with 126 or 127.
    void start();

    // In place of start(), for a spec with a caller: that is told when the command stops and goes on, and pass_on()
    // takes its signals.
    void start_for(const Channel& caller);
    void pass_on(int signal);

    // After advance() gave an ending: whether processes run on, which only a spec with a caller allows. If so,
    // advance() gives one more once they are gone.
    bool wait_for_background();

    // Has advance() call `receiver` with each report on `topic` from a handler of system calls. All come before the
    // command's ending. A handler that expects a reply keeps every trapped call waiting until it has one.
    using ReportReceiver = std::function<void(const Message& report, const Channel& reply)>;
    void on_report(Topic topic, ReportReceiver receiver);

    // After prepare(), and after the ending too: the closed and hidden entries of the home folders that the command
    // has looked up, each once in a run. Call it now and then, as the kernel forgets them when memory is short.
    std::vector<std::string> take_tried();
    bool sees_tries() const;

    // Stays owned by the Fence.
    int descriptor() const;

    // Never blocks, but stops postern for as long as the command is stopped (Ctrl-Z). Gives the command's ending
    // once it, and all that it started, is gone.
    std::optional<Ending> advance();

    // advance() until the end, for callers with no event loop.
    Ending wait();

    // Kills all that is inside. advance() then reports SIGKILL.
    void kill();

    // After prepare().
    const SocketSource& sockets() const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

// Runs a command with no fence and waits for it, with signals treated as above. Destroy the Fence first.
Ending run_unconfined(const std::vector<std::string>& arguments, const Environment& environment);

}  // namespace postern::launcher
