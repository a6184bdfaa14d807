#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "run/approvals/terminal_relay.hpp"

namespace postern::run {

// Takes the user's terminal from the command, shows a prompt and reads one line. Destroying it gives the terminal back.
class TerminalQuestion {
public:
    TerminalQuestion(proxy::EventLoop& loop, UserTerminal& terminal, TerminalRelay& relay, std::string_view prompt,
                     std::function<void(const std::string&)> on_line);
    TerminalQuestion(const TerminalQuestion&) = delete;
    TerminalQuestion& operator=(const TerminalQuestion&) = delete;
    ~TerminalQuestion();

private:
    void read_line();

    UserTerminal* terminal_;
    TerminalRelay* relay_;
    std::function<void(const std::string&)> on_line_;
    std::string line_;
    proxy::EventLoop::Subscription keys_;
};

}  // namespace postern::run
