#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "base/process/ending.hpp"
#include "policy/loading/options.hpp"

namespace postern::run {

struct RunOptions {
    const policy::PolicyOptions* policy = nullptr;
    std::vector<std::string> command;
    std::optional<std::chrono::seconds> answer_within;
};

// One `postern run`, from its policy to its report. It forks at once: see the conditions at launcher::Fence().
// The ending's signal, if any, is one that postern should die by.
Ending run(const RunOptions& options);

}  // namespace postern::run
