#pragma once

#include <string>
#include <vector>

#include "launcher/fence.hpp"
#include "policy/site.hpp"
#include "run/agents/hook_scripts.hpp"
#include "run/agents/mcp_server.hpp"

namespace postern::run {

// The settings that an agent's preset names, as the agent is to see them: each stdio MCP server is started through
// postern, and nothing turns the hook off. The real files never change.
class AgentSettings {
public:
    // Throws Error if a command has redirected one of the user's files.
    AgentSettings(const policy::Policy& policy, const policy::Site& site, const WritablePlaces& places);
    AgentSettings(AgentSettings&& other) noexcept;
    ~AgentSettings();

    const std::vector<McpServer>& servers() const { return servers_; }
    const HookScripts& hooks() const { return hooks_; }

    // The agent's own process reaches these, so it gets their entries of `mcp:`.
    std::vector<std::string> remote_names() const;

    // Allows the remote servers of the user's own settings, and binds their tokens to them.
    void admit_remote_servers(policy::Policy& policy);

    // Makes a command that prints the agent's key, in the user's own settings, a secret's source.
    void admit_key_helpers(policy::Policy& policy, const policy::Site& site);

    // Covers the files, and brings the agent's own copies in line. Throws Error.
    void complete(launcher::FenceSpec& spec, const launcher::FilePlan& plan,
                  const secrets::SettingsFilter& filter) const;

    // For the opening line.
    const std::string& notes() const { return notes_; }

private:
    struct File;

    static bool is_out_of_reach(const File& file, const policy::Policy& policy, const policy::Site& site);
    void read(File file, const std::string& id);

    std::vector<File> files_;
    std::vector<McpServer> servers_;
    HookScripts hooks_;
    std::string notes_;
};

}  // namespace postern::run
