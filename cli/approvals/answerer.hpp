#pragma once

#include <chrono>
#include <functional>

#include "cli/approvals/question.hpp"
#include "proxy/event_loop.hpp"

namespace postern {

using Reply = std::function<void(Answer)>;

// Someone who can be asked.
struct Answerer {
    // Puts the question, which stays open until the result is dropped. The reply is called from the loop, never from
    // within this call. May throw Error.
    std::function<EventLoop::Subscription(const Question&, Reply)> pose;
    std::chrono::seconds patience{};
    std::string name;  // "the reviewer /usr/local/bin/review"
};

}  // namespace postern
