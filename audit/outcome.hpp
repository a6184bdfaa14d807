#pragma once

#include <optional>
#include <string>
#include <vector>

#include "audit/tally.hpp"

namespace postern::audit {

// How a run ended.
struct Outcome {
    int exit_code = 0;                     // for death by a signal, 128 plus its number
    std::optional<int> command_exit_code;  // absent if the command never ran
    int signal = 0;                        // that ended the command
    std::string run_id;
    std::string audit_log;
    std::string fence;              // as the opening line states it
    std::string error;              // why postern failed or refused
    std::vector<std::string> held;  // files, by the names they had
    Tally traffic;
};

}  // namespace postern::audit
