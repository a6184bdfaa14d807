#pragma once

#include "cli/approvals/answerer.hpp"
#include "launcher/outside_program.hpp"
#include "policy/policy.hpp"

namespace postern {

// A program that reads the question on stdin and says yes by exiting 0. What it prints is passed on as its reason.
// A command that can write anywhere can change what the program loads, so then it is asked only before the start.
Answerer reviewer_answerer(EventLoop& loop, OutsideProgram program, std::chrono::seconds patience, FileMode mode);

}  // namespace postern
