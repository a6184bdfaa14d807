#pragma once

#include "cli/approvals/answerer.hpp"
#include "launcher/outside_program.hpp"

namespace postern {

// A program that reads the question on stdin and says yes by exiting 0. What it prints is passed on as its reason.
Answerer reviewer_answerer(EventLoop& loop, OutsideProgram program, std::chrono::seconds patience);

}  // namespace postern
