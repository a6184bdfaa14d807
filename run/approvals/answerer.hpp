#pragma once

#include <chrono>
#include <functional>

#include "proxy/io/event_loop.hpp"
#include "run/approvals/question.hpp"

namespace postern::run {

using Reply = std::function<void(Answer)>;

// Someone who can be asked.
struct Answerer {
    // Puts the question, which stays open until the result is dropped. The reply is called from the loop, never from
    // within this call. May throw Error.
    std::function<proxy::EventLoop::Subscription(const Question&, Reply)> pose;
    std::chrono::seconds timeout{};
    std::string name;  // "the reviewer /usr/local/bin/review"
};

// Keeps each question back until those before it are answered or withdrawn.
Answerer one_at_a_time(proxy::EventLoop& loop, Answerer answerer);

}  // namespace postern::run
