#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "policy/layers/layer.hpp"

// What a block's fix and learning say about registries. Nothing here opens a host or starts a program, so it may read
// what a command can write.
namespace postern::policy {

// The registries that variables and the project's and the user's settings name. The system's settings are left out:
// each machine has its own, and the bare preset follows them.
class RegistryHints {
public:
    explicit RegistryHints(const PathBase& base);  // passes over what it cannot read

    // NAME@HOST. A lock file also names the registry that a bare preset opens, so it is the last resort.
    enum class From : std::uint8_t { settings, lock_files_too };
    std::optional<std::string> preset_for(const Destination& destination, From from) const;

private:
    void add(const std::string& preset, const std::string& url, bool needs_path, From from);

    struct Hint {
        Destination destination;
        std::string preset;
        bool needs_path = false;
        From from = From::settings;
    };
    std::vector<Hint> hints_;
};

// Finds a token that the user's settings have for a registry, and of which the command got only a dead placeholder.
class UnusedTokens {
public:
    struct Token {
        std::string name;  // for --secret
        std::string cause;
    };

    explicit UnusedTokens(const Policy& policy);

    std::optional<Token> find(const std::string& preset, const Destination& destination) const;

private:
    std::vector<HostPattern> with_secrets_;
};

}  // namespace postern::policy
