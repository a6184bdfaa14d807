#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "policy/loading/options.hpp"

namespace postern::run {

struct RunOptions {
    const policy::PolicyOptions* policy = nullptr;
    std::vector<std::string> command;
    std::optional<std::chrono::seconds> answer_within;
};

}  // namespace postern::run
