#pragma once

#include <array>

#include "base/process/outside_program.hpp"

namespace postern {

// A program that runs in "/" with no descriptors but the three given. It is killed unless finish() has waited for it.
class OutsideChild {
public:
    OutsideChild(const std::filesystem::path& file, const std::vector<std::string>& arguments,
                 const Environment& environment, const std::array<int, 3>& standard);
    OutsideChild(const OutsideChild&) = delete;
    ~OutsideChild();

    pid_t pid() const { return pid_; }
    Fd watch() const;
    Ending finish(bool by_force);

private:
    pid_t pid_;
};

// Runs `file` as OutsideProgram::run() describes.
OutsideProgram::Outcome run_captured(const std::filesystem::path& file, const std::vector<std::string>& arguments,
                                     const Environment& environment, const OutsideProgram::Call& call);

}  // namespace postern
