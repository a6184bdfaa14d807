#pragma once

#include <chrono>
#include <cstddef>

namespace postern::limits {

// Silence for this long is a no, unless --answer-within says otherwise.
constexpr std::chrono::seconds reviewer_patience{30};
constexpr std::chrono::seconds person_patience{120};

// Hosts that may wait for an answer at once, and hosts asked about in one run. Further ones are refused unasked.
constexpr std::size_t waiting_questions = 64;
constexpr std::size_t questions_in_a_run = 1000;

// Connections that may join one open question, counting those that have given up since.
constexpr std::size_t connections_on_a_question = 10000;

// A longer command is cut short in a question to a person. A reviewer gets all of it.
constexpr std::size_t question_command_bytes = 2000;

// Of what a reviewer prints, this much is passed on as its reason.
constexpr std::size_t reviewer_reason_bytes = 500;

// How often a posted question looks for its answer, and `postern approve` for questions.
constexpr std::chrono::milliseconds board_interval{50};

}  // namespace postern::limits
