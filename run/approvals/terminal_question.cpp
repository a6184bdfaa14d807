#include "run/approvals/terminal_question.hpp"

#include <sys/ttydefaults.h>

#include <cstdlib>

namespace postern::run {
namespace {

// Undoes what the command may have sent to hide the question: an unfinished escape sequence, held-back drawing,
// another character set, no wrapping, concealed text. The colours are absolute, since the palette can be changed too.
constexpr std::string_view plain_sight =
    "\x18\x1b\\\x1b[?2026l\x1b(B\x0f\x1b[?7h\x1b[0m\r\n\x1b[J\x1b[38;2;0;0;0m\x1b[48;2;255;221;102m";
constexpr std::string_view usual_colours = "\x1b[0m";

bool understands_escapes() {
    const char* kind = std::getenv("TERM");
    return kind && *kind != '\0' && std::string_view(kind) != "dumb";
}

// While a command runs, Ctrl-C ends the line instead of raising a signal, so that it is both a no and passed on.
// Before that a signal ends postern at once, so the usual settings must come out unchanged.
termios line_settings(termios settings, bool command_runs) {
    settings.c_lflag |= ICANON | ECHO;
    settings.c_iflag = (settings.c_iflag | ICRNL) & ~tcflag_t{IGNCR | INLCR};
    settings.c_oflag |= OPOST | ONLCR;
    if (!command_runs) return settings;
    settings.c_lflag = ICANON | ECHO | ECHOE | ECHOK | ECHOCTL;
    settings.c_cc[VEOL] = CINTR;
    return settings;
}

}  // namespace

TerminalQuestion::TerminalQuestion(proxy::EventLoop& loop, UserTerminal& terminal, TerminalRelay& relay,
                                   std::string_view prompt, std::function<void(const std::string&)> on_line)
    : terminal_(&terminal), relay_(&relay), on_line_(std::move(on_line)) {
    keys_ = loop.when_readable(terminal.descriptor(), [this] { read_line(); });
    relay.pause();
    terminal.apply(line_settings(terminal.usual_settings(), relay.is_open()));
    ::tcflush(terminal.descriptor(), TCIFLUSH);  // what was typed earlier is no answer to this
    const bool styled = understands_escapes();
    terminal.write(std::string(styled ? plain_sight : "\n").append(prompt).append(styled ? usual_colours : ""));
}

TerminalQuestion::~TerminalQuestion() {
    keys_.reset();
    if (!line_.ends_with('\n')) {
        terminal_->write("\n");
        ::tcflush(terminal_->descriptor(), TCIFLUSH);  // half an answer is not input for the command
    }
    terminal_->restore();
    if (line_.ends_with(char{CINTR})) relay_->type(std::string(1, CINTR));
    relay_->resume();
}

void TerminalQuestion::read_line() {
    const auto typed = terminal_->read();
    if (typed && typed->empty()) return;
    line_ = typed.value_or("");
    // The callback may destroy this.
    const auto on_line = on_line_;
    const std::string answer = line_.ends_with('\n') ? line_ : "";
    on_line(answer);
}

}  // namespace postern::run
