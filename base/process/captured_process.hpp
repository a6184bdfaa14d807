#pragma once

#include "base/process/outside_program.hpp"

namespace postern {

// Runs `file` as OutsideProgram::run() describes.
OutsideProgram::Outcome run_captured(const std::filesystem::path& file, const std::vector<std::string>& arguments,
                                     const Environment& environment, const OutsideProgram::Call& call);

}  // namespace postern
