#pragma once

#include <memory>

#include "launcher/fence.hpp"
#include "run/run_recorder.hpp"

namespace postern::run {

// Takes from `inside` what it needs.
audit::ProcessFinder process_finder(launcher::InsideSockets& inside, std::shared_ptr<const RunRecorder> recorder);

}  // namespace postern::run
