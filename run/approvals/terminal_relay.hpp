#pragma once

#include <string>
#include <string_view>

#include "base/fd.hpp"
#include "launcher/fence.hpp"
#include "proxy/io/event_loop.hpp"
#include "run/approvals/user_terminal.hpp"

namespace postern::run {

// Gives the command a terminal of its own and joins it to the user's. While the relay is paused, the command can
// neither read what is typed nor write on the screen: that is what makes a question safe to ask.
class TerminalRelay {
public:
    TerminalRelay(proxy::EventLoop& loop, UserTerminal& terminal);

    // Makes the command's terminal and starts relaying. Throws Error.
    launcher::OwnTerminal open();

    // These do nothing before open() or after close().
    void pause();
    void resume();
    void type(std::string_view keys);

    // Shows the command's last output and gives the user's terminal back.
    void close();
    bool is_open() const { return static_cast<bool>(near_); }

    // Whether the command, or whoever else has the user's terminal, reads single keys as an agent's interface does.
    bool is_full_screen() const;

private:
    void connect();
    void disconnect();
    void relay_keys();
    void deliver_keys();
    void relay_output();
    bool copy_output();
    void drain_output();
    void copy_size();

    proxy::EventLoop* loop_;
    UserTerminal* terminal_;
    Fd near_;
    Fd far_;
    Fd resizes_;
    // A command whose input is elsewhere gets no keys until it has written here, as for a password. The terminal may
    // well belong to the agent that started postern.
    bool takes_keys_ = ::isatty(STDIN_FILENO) == 1;
    bool paused_ = false;
    std::string undelivered_;
    proxy::EventLoop::Subscription keys_;
    proxy::EventLoop::Subscription output_;
    proxy::EventLoop::Subscription resized_;
    proxy::EventLoop::Subscription retry_;
    proxy::EventLoop::Subscription foreground_;
};

}  // namespace postern::run
