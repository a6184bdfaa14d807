#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "base/paths/writable_places.hpp"
#include "policy/host.hpp"

namespace postern::certs {

// A file of authorities that the user gave to one tool, such as npm's `cafile`.
struct ToolAuthority {
    std::filesystem::path file;
    std::string certificates;         // as PEM
    std::vector<policy::Host> hosts;  // the registries in the same settings file. It vouches for no other host.
};

// From the user's own settings and variables. Settings and authorities that a command may have written are left out,
// and so are a project's.
std::vector<ToolAuthority> tool_authorities(const std::filesystem::path& home, const WritablePlaces& places);

}  // namespace postern::certs
