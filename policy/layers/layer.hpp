#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/paths/regions.hpp"
#include "policy/policy.hpp"

namespace postern::policy {

// What one layer says of a secret. Lower layers and presets fill in the rest.
struct SecretDraft {
    std::string name;
    Source source;
    std::optional<SecretOrigin> from;
    std::vector<Rule> hosts;
    std::vector<SecretPlace> places;
    std::optional<bool> exclusive;
    std::optional<Signing> sign;
    std::optional<std::chrono::seconds> refresh;
    std::optional<Rule> token_url;
    bool automatic = false;  // a preset's, in force whenever it is to be had
};

struct CommandLayer;

// One file, preset or command line.
struct Layer {
    // A single value counts only if it has a source. `presets` are still to be applied, and `secrets` is empty.
    Policy settings;
    std::vector<SecretDraft> secrets;
    std::vector<SecretDraft> tokens;  // a preset's: what holds for these secrets unless a layer says otherwise
    std::vector<CommandLayer> commands;
};

// An entry of `commands:` or `mcp:`, or all of `agent:`.
struct CommandLayer {
    enum class Kind : std::uint8_t { command, server, agent };

    std::vector<std::string> words;  // a command's first words, or a server's name
    Source source;
    Layer layer;
    Kind kind = Kind::command;
};

bool has_wildcard(std::string_view path);

// Values that files and options share. All throw Error.
struct PathBase {
    std::filesystem::path home;
    std::filesystem::path folder;  // where a relative path starts

    // For checking a policy without putting it in force.
    static PathBase nowhere() { return {"/dev/null", "/dev/null"}; }

    std::filesystem::path resolve(std::string_view text) const;
    // With wildcards, as in .env.* or src/**/*.pem, it stands for the entries that match it now.
    std::vector<std::filesystem::path> expand(std::string_view text) const;
    std::string resolve_program(std::string_view text) const;  // a bare name stays one
};
std::string parse_variable_name(std::string_view text);
std::uint16_t parse_port_number(std::string_view text);
Rule parse_secret_host(std::string_view text);

// As far as the path exists.
std::filesystem::path with_links_resolved(const std::filesystem::path& path);

}  // namespace postern::policy
