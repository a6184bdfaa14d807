#pragma once

#include <string>
#include <vector>

namespace postern::launcher {

// What a command takes over from a process in another fence, which asked for it to be run.
struct Caller {
    std::string folder;
    std::vector<int> numbers;  // of its descriptors
    std::vector<int> ignored_signals;
    unsigned umask = 0;

    static Caller of_this_process();  // throws Error

    // Just before exec. `descriptors` get the `numbers`.
    void pass_to_command(const std::vector<int>& descriptors) const;

    auto fields(auto& archive) { return archive(folder, numbers, ignored_signals, umask); }
};

}  // namespace postern::launcher
