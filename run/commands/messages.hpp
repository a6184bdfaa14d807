#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/process/environment.hpp"
#include "launcher/kernel/caller.hpp"
#include "policy/loading/policy_layers.hpp"
#include "policy/shell/line_parts.hpp"
#include "run/agents/hook_scripts.hpp"
#include "run/agents/mcp_server.hpp"
#include "secrets/secrets.hpp"

// What the processes that run an agent's commands tell each other. docs/architecture.md shows them.
namespace postern::run {

// An abstract Unix socket. It belongs to one fence's network, which tells who is asking.
inline constexpr std::string_view command_socket_name{"\0postern", 8};

// From inside a fence, so nothing in it is believed. The caller's descriptors come with it, and then any terminal.
struct CommandRequest {
    enum class Kind : std::uint8_t { run, part, hook, server, stop };

    Kind kind = Kind::run;
    std::vector<std::string> command;  // to start a server or stop a command, its id
    std::vector<policy::PolicyOptions::Given> options;
    std::vector<std::string> shown;  // from a hook: the command without what the agent put round it
    Environment environment;
    launcher::Caller caller;

    auto fields(auto& archive) { return archive(kind, command, options, shown, environment, caller); }
};

// No value means that the variable is unset.
using VariableChanges = std::map<std::string, std::optional<std::string>>;

// What a fence hands down to the commands that it asks for.
struct Lineage {
    std::string run_id;
    bool is_agent = false;
    policy::Subject subject;
    std::vector<policy::LinePart> parts;
    Environment environment;  // as the fence's command got it
    VariableChanges changes;  // those that callers made, and not postern
    VariableChanges trusted;  // those among them that a hooked agent made, which its model cannot choose
    std::vector<McpServer> servers;
    HookScripts hooks;

    auto fields(auto& archive) {
        return archive(run_id, is_agent, subject, parts, environment, changes, trusted, servers, hooks);
    }
};

// To a worker, with the connection on which it will find a request.
struct Assignment {
    Lineage asker;
    std::vector<secrets::KnownValue> known_values;

    auto fields(auto& archive) { return archive(asker, known_values); }
};

// From a worker whose fence is ready, with its SocketSource.
struct Joining {
    Lineage lineage;
    bool shares_ports = false;

    auto fields(auto& archive) { return archive(lineage, shares_ports); }
};

}  // namespace postern::run
