#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "certs/jdks.hpp"
#include "certs/trust_sources.hpp"

namespace postern::certs {

struct TrustFile {
    std::string name;  // a plain file name
    std::string content;
    std::vector<std::filesystem::path> replaces;  // existing files, free of symbolic links, to mount this one over
};

// What makes every kind of client trust what it trusted before, plus the authorities given: bundles, an entry for
// OpenSSL's hashed folders, Java key stores, and the variables that name them.
struct CommandTrust {
    std::vector<TrustFile> files;
    std::vector<std::pair<std::string, std::string>> variables;
};

// Whether the command can ever be shown an origin's own certificate.
enum class Tunnels : std::uint8_t { possible, none };

// `folder` is where the command will find the files. `lookup` gives the variables as they were. `npm_settings` are the
// .npmrc files of the projects that it will work on, if those are known. Throws Error.
CommandTrust command_trust(std::string_view authorities_pem, const std::filesystem::path& folder,
                           const VariableLookup& lookup = std::getenv, Tunnels tunnels = Tunnels::possible,
                           const MovedFolders& moved = {},
                           std::optional<std::span<const std::string>> npm_settings = {});

}  // namespace postern::certs
