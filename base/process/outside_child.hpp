#pragma once

#include <sys/types.h>

#include <array>
#include <filesystem>
#include <string>
#include <vector>

#include "base/fd.hpp"
#include "base/process/ending.hpp"
#include "base/process/environment.hpp"

namespace postern {

// A program that runs in "/" with no descriptors but the three given. Unless it has ended by itself, it and its
// descendants end with this object, and with postern even if that is killed.
class OutsideChild {
public:
    OutsideChild(const std::filesystem::path& file, const std::vector<std::string>& arguments,
                 const Environment& environment, const std::array<int, 3>& standard);  // throws Error
    OutsideChild(const OutsideChild&) = delete;
    ~OutsideChild();

    // Readable once the program has ended.
    int ending_descriptor() const { return link_.get(); }

    // Kills it if it still runs.
    Ending finish();

private:
    Fd link_;  // to the keeper, the process that is the program's parent
    pid_t keeper_ = 0;
};

}  // namespace postern
