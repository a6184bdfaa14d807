#pragma once

#include <span>
#include <string>
#include <vector>

#include "launcher/fence.hpp"
#include "policy/site.hpp"
#include "run/way_out.hpp"
#include "secrets/secrets.hpp"

namespace postern::run {

// What the command is given: arguments, variables and files, with no real secret among them.
struct CommandView {
    launcher::FenceSpec spec;
    std::vector<std::string> masked;    // names of secrets
    std::vector<std::string> withheld;  // names of variables
    std::string notes;                  // on settings, for the opening line
    std::vector<std::string> npm_settings;

    // Covers the plan's settings files with their copies.
    static CommandView make(std::span<const std::string> command, const policy::Site& site,
                            const policy::Policy& policy, const secrets::Secrets& secrets, const WayOut& way,
                            launcher::FilePlan& plan);

    // Has the command trust these too, which are PEM and may be none.
    void trust(std::string_view authorities, const policy::Policy& policy, launcher::FilePlan& plan);
};

}  // namespace postern::run
