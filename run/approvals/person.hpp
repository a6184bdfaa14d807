#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include "run/approvals/answerer.hpp"
#include "run/approvals/terminal_relay.hpp"

namespace postern::run {

// The user, as --ask reaches them: on the run's terminal, if it has one, and through `postern approve`.
// The first answer counts.
class Person {
public:
    Person(proxy::EventLoop& loop, std::filesystem::path board, std::string run_id);

    Answerer answerer();

    TerminalRelay* relay() { return relay_ ? &*relay_ : nullptr; }

private:
    class Asking;

    proxy::EventLoop* loop_;
    std::filesystem::path board_;
    std::string run_id_;
    std::unique_ptr<UserTerminal> terminal_;
    std::optional<TerminalRelay> relay_;  // if there is a terminal
};

}  // namespace postern::run
