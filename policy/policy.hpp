#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "policy/repo_rule.hpp"
#include "policy/rule.hpp"
#include "policy/secret_spec.hpp"
#include "policy/sourced.hpp"

namespace postern::policy {

struct CodeHost;
using CodeHosts = std::vector<std::shared_ptr<const CodeHost>>;

// Strictest first.
enum class FileMode : std::uint8_t { read_only, workspace_write, full_access };

std::string_view file_mode_name(FileMode mode);   // "read-only"
FileMode parse_file_mode(std::string_view name);  // throws Error

// Absolute, with ~ expanded and links not resolved. They need not exist.
using PathList = SourcedList<std::filesystem::path>;

// Put into a tool's folder if it is missing: a link to the user's own settings, a copy, a small file, or else a folder.
struct ToolFile {
    std::filesystem::path path;
    std::filesystem::path link_to;
    std::filesystem::path copy_of;  // copied again when it is the newer
    std::string content;            // with `copy_of`: JSON whose values replace the original's
};

struct FilePolicy {
    Sourced<FileMode> mode{FileMode::workspace_write};
    PathList write;
    PathList hide;
    PathList show;
    PathList protect;       // read-only although in a writable place, like an agent's settings
    PathList tool_folders;  // presets' caches and state: writable in every mode
    PathList scratch;       // folders in those that start empty, and last for one run
    std::vector<ToolFile> tool_files;
};

// A variable that a preset sets for the command.
struct ToolVariable {
    std::string name;
    std::string value;
    bool appends = false;

    // Call it once credentials are out of the environment, so that none comes back with what was inherited.
    void apply_to(std::string& inherited) const {
        inherited = appends && !inherited.empty() ? inherited + ' ' + value : value;
    }
};

// Bounds every higher layer, option and approval.
struct Lock {
    std::optional<std::vector<Rule>> allow_within;
    std::optional<std::vector<RepoRule>> repos_within;
    FileMode loosest_mode = FileMode::full_access;
    bool unconfined = true;
    bool learn = true;
    bool options = true;
    Source source;
};

// What needs a yes before the command starts. Already checked against the locks.
struct Requests {
    std::vector<Rule> rules;
    std::vector<RepoRule> repos;
    PathList write;
    bool unconfined = false;

    bool any() const { return !rules.empty() || !repos.empty() || !write.empty() || unconfined; }
};

struct AuditPolicy {
    Sourced<std::optional<std::filesystem::path>> file;      // none: under the user's state folder
    Sourced<std::chrono::days> keep{std::chrono::days(90)};  // for logs in the state folder; zero: for ever
};

// How an agent is made to hand over its commands.
enum class AgentHook : std::uint8_t {
    none,
    prefix,  // by CLAUDE_CODE_SHELL_PREFIX
    shell,   // postern stands in for its shell
};

// A file of an agent's settings, in JSON or TOML.
struct AgentFile {
    std::filesystem::path path;               // if relative, it is looked for in the workspace and above
    std::vector<std::string> servers;         // the keys that lead to its MCP servers
    std::vector<std::string> unset;           // those that lead to a setting that would turn the hook off
    std::vector<std::string> variable_forms;  // as "${NAME}"
    std::filesystem::path own_copy;           // which a fenced agent reads in its place
};

// What an agent's preset says of it.
struct AgentPreset {
    AgentHook hook = AgentHook::none;
    PathList programs;  // in its settings, such as skills, which its commands must be able to read
    PathList readable;  // for the agent itself, without their credentials
    std::vector<AgentFile> files;
};

// What is in force once all layers are added up. Default-constructed, it allows nothing.
struct Policy {
    SourcedList<std::string> presets;         // already applied
    SourcedList<std::string> other_commands;  // the entries of `commands:` that are not for this one
    Sourced<bool> agent;                      // the run's command is one, and each of its own gets a fence
    AgentPreset agent_preset;
    std::vector<Rule> allow;
    std::vector<Rule> deny;
    std::vector<Rule> reserved;  // for the agent or another command: neither --learn nor a gateway opens them
    SourcedList<Network> allow_private;
    CodeHosts code_hosts;
    std::vector<RepoRule> repos;  // what may be written to on those, the workspace's remotes included
    std::vector<SecretSpec> secrets;
    SourcedList<SecretOrigin> withheld_secrets;  // those of other `commands:`: never read, and kept from this one
    Sourced<bool> inspect;
    Sourced<bool> sign_commits;
    Sourced<bool> learn;
    Sourced<std::optional<std::string>> gateway;  // its URL. The judge then leaves unlisted hosts to the gateway.

    FilePolicy files;
    SourcedList<ToolVariable> environment;
    SourcedList<std::string> pass_env;
    PathList sockets;
    SourcedList<std::uint16_t> forward_ports;
    SourcedList<std::uint16_t> publish_ports;

    Sourced<bool> ask;
    Sourced<std::optional<std::string>> reviewer;  // an absolute path, or a name to find on PATH
    Requests requests;
    std::vector<Lock> locks;

    AuditPolicy audit;
    SourcedList<std::string> revoked;  // ids and subjects of grants that the gateway refuses

    // Absolute. The files that were read, and a project's that was skipped: the command must not change them.
    std::vector<std::filesystem::path> policy_files;
};

// After a yes: moves the requested rules, repositories and paths into force.
void grant_requests(Policy& policy);

// The hosts whose TLS may be terminated, for the authority's name constraints.
struct TerminatedHosts {
    bool any = false;
    std::vector<HostPattern> hosts;  // unless `any`: of kind name, below_name or network

    bool none() const { return !any && hosts.empty(); }
};
TerminatedHosts terminated_hosts(const Policy& policy);

// Whether TLS to some host may pass without being terminated.
bool may_tunnel(const Policy& policy);

}  // namespace postern::policy
