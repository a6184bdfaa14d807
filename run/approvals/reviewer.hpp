#pragma once

#include "base/process/outside_program.hpp"
#include "policy/policy.hpp"
#include "run/approvals/answerer.hpp"

namespace postern::run {

// A program that reads the question on stdin and says yes by exiting 0. What it prints is passed on as its reason.
// A command that can write anywhere can change what the program loads, so then it is asked only before the start.
Answerer reviewer_answerer(proxy::EventLoop& loop, OutsideProgram program, std::chrono::seconds timeout,
                           policy::FileMode mode);

}  // namespace postern::run
