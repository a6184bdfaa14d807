#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "cli/approvals/terminal_relay.hpp"

namespace postern {

// Takes the user's terminal from the command, shows a prompt and reads one line. Destroying it gives the terminal back.
class TerminalQuestion {
public:
    TerminalQuestion(EventLoop& loop, UserTerminal& terminal, TerminalRelay& relay, std::string_view prompt,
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
    EventLoop::Subscription keys_;
};

}  // namespace postern
