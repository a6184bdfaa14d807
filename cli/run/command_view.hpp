#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/run/way_out.hpp"
#include "cli/secrets.hpp"
#include "launcher/fence.hpp"

namespace postern {

// What the command is given: arguments, variables and files, with no real secret among them.
struct CommandView {
    FenceSpec spec;
    std::vector<std::string> masked;    // names of secrets
    std::vector<std::string> withheld;  // names of variables

    static CommandView make(std::span<const std::string> command, const Policy& policy, const Secrets& secrets,
                            const WayOut& way, const FilePlan& plan);
};

}  // namespace postern
