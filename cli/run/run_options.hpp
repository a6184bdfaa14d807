#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "cli/policy/options.hpp"

namespace postern {

struct RunOptions {
    const PolicyOptions* policy = nullptr;
    std::vector<std::string> command;
    std::optional<std::chrono::seconds> answer_within;
};

}  // namespace postern
