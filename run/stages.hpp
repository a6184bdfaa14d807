#pragma once

#include <filesystem>
#include <functional>
#include <vector>

#include "launcher/fence.hpp"
#include "policy/site.hpp"
#include "run/result.hpp"
#include "run/run.hpp"

namespace postern::run {

// What to run, where, and under which policy. It holds no secret.
struct Setup {
    RunOptions options;
    policy::Site site;
    policy::Policy policy;
    WritablePlaces places;
    std::vector<std::filesystem::path> own_files;  // that postern will write, so the command must not

    bool has(std::string_view option) const { return options.policy->has(option); }
};

struct Hooks {
    std::function<void()> started;  // signals go to the command from now on
    std::function<void()> ended;    // a fenced command is gone, and its exit code is still to be settled
};

// Takes one command from its secrets to the last line of its log. Throws Error only until that log is open: later
// failures go to `result`.
void run_stages(std::unique_ptr<launcher::Fence>& fence, Setup& setup, const Hooks& hooks, Result& result);

}  // namespace postern::run
