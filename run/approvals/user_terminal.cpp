#include "run/approvals/user_terminal.hpp"

#include <fcntl.h>

#include <array>
#include <cerrno>

#include "base/error.hpp"
#include "base/files.hpp"

namespace postern::run {

// Opened afresh, so that making it non-blocking changes nothing for anyone else.
std::unique_ptr<UserTerminal> UserTerminal::open() {
    Fd descriptor(::open("/dev/tty", O_RDWR | O_CLOEXEC | O_NONBLOCK));
    return descriptor ? std::make_unique<UserTerminal>(std::move(descriptor)) : nullptr;
}

UserTerminal::UserTerminal(Fd descriptor) : descriptor_(std::move(descriptor)) {}

UserTerminal::~UserTerminal() {
    restore();
}

bool UserTerminal::in_foreground() const {
    return ::tcgetpgrp(descriptor()) == ::getpgrp();
}

termios UserTerminal::usual_settings() const {
    termios settings{};
    ::tcgetattr(descriptor(), &settings);
    return found_.value_or(settings);
}

void UserTerminal::apply(const termios& settings) {
    found_ = usual_settings();
    ::tcsetattr(descriptor(), TCSANOW, &settings);
}

void UserTerminal::restore() {
    if (found_ && in_foreground()) ::tcsetattr(descriptor(), TCSANOW, &*found_);
    found_.reset();
}

std::optional<std::string> UserTerminal::read() const {
    std::array<char, 4096> block{};
    const auto count = ::read(descriptor(), block.data(), block.size());
    if (count > 0) return std::string(block.data(), count);
    return count < 0 && (errno == EAGAIN || errno == EINTR) ? std::optional<std::string>("") : std::nullopt;
}

void UserTerminal::write(std::string_view bytes) const {
    try {
        write_all(descriptor(), bytes, "the terminal");
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the hang-up reaches the command as SIGHUP
    }
}

}  // namespace postern::run
