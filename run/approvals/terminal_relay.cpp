#include "run/approvals/terminal_relay.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>

#include <array>
#include <csignal>
#include <cstdlib>

#include "base/error.hpp"

namespace postern::run {
namespace {

constexpr std::string_view no_terminal = "cannot make a terminal for the command, which --ask needs";
constexpr std::chrono::milliseconds full_input_retry{10};
constexpr std::chrono::milliseconds foreground_check{200};

Fd watch_resizes() {
    sigset_t signals;
    ::sigemptyset(&signals);
    ::sigaddset(&signals, SIGWINCH);
    ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    return Fd(checked(::signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC), no_terminal));
}

termios raw_settings(const termios& usual) {
    auto settings = usual;
    ::cfmakeraw(&settings);
    // In a pipeline, another program writes to this terminal too.
    if (!::isatty(STDOUT_FILENO)) settings.c_oflag = usual.c_oflag;
    return settings;
}

}  // namespace

TerminalRelay::TerminalRelay(proxy::EventLoop& loop, UserTerminal& terminal) : loop_(&loop), terminal_(&terminal) {}

launcher::OwnTerminal TerminalRelay::open() {
    constexpr int flags = O_RDWR | O_NOCTTY | O_CLOEXEC;
    near_.reset(checked(::posix_openpt(flags | O_NONBLOCK), no_terminal));
    checked(::unlockpt(near_.get()), no_terminal);
    far_.reset(checked(::ioctl(near_.get(), TIOCGPTPEER, flags), no_terminal));
    // Otherwise the settings are another program's, such as the shell's line editor.
    if (const auto settings = terminal_->usual_settings(); takes_keys_ && terminal_->in_foreground()) {
        ::tcsetattr(far_.get(), TCSANOW, &settings);
    }
    resizes_ = watch_resizes();
    resized_ = loop_->when_readable(resizes_.get(), [this] {
        signalfd_siginfo taken{};
        if (::read(resizes_.get(), &taken, sizeof taken) > 0) copy_size();
    });
    copy_size();
    // From the loop, so that the opening line meets the terminal as it was.
    foreground_ = loop_->after({}, [this] { connect(); });
    return {far_.get(), [this] { disconnect(); }, [this] { connect(); }};
}

void TerminalRelay::pause() {
    disconnect();
    paused_ = true;
}

void TerminalRelay::resume() {
    paused_ = false;
    connect();
    if (!near_ || !is_full_screen()) return;
    // So that it redraws.
    const auto group = ::tcgetpgrp(takes_keys_ ? near_.get() : terminal_->descriptor());
    if (group > 1) ::killpg(group, SIGWINCH);
}

void TerminalRelay::type(std::string_view keys) {
    if (!near_) return;
    undelivered_ += keys;
    deliver_keys();
}

void TerminalRelay::close() {
    disconnect();
    resized_.reset();
    retry_.reset();
    near_.reset();
}

bool TerminalRelay::is_full_screen() const {
    auto settings = terminal_->usual_settings();
    if (takes_keys_) ::tcgetattr(near_.get(), &settings);
    return (settings.c_lflag & ICANON) == 0;
}

void TerminalRelay::connect() {
    if (!near_ || paused_) return;
    copy_size();
    if (!output_) output_ = loop_->when_readable(near_.get(), [this] { relay_output(); });
    if (!takes_keys_) return;
    if (!terminal_->in_foreground()) {
        // A shell's `fg` sends no signal to a job that is running.
        foreground_ = loop_->after(foreground_check, [this] { connect(); });
        return;
    }
    terminal_->apply(raw_settings(terminal_->usual_settings()));
    deliver_keys();
}

void TerminalRelay::disconnect() {
    if (!near_ || paused_) return;
    keys_.reset();
    output_.reset();
    retry_.reset();
    foreground_.reset();
    drain_output();
    terminal_->restore();
}

void TerminalRelay::relay_keys() {
    if (const auto keys = terminal_->read()) {
        type(*keys);
    } else {
        keys_.reset();
    }
}

// Reads no more keys until the command has room for those it was sent.
void TerminalRelay::deliver_keys() {
    const auto count = ::write(near_.get(), undelivered_.data(), undelivered_.size());
    if (count > 0) undelivered_.erase(0, count);
    if (paused_) return;
    if (!undelivered_.empty()) {
        keys_.reset();
        retry_ = loop_->after(full_input_retry, [this] { deliver_keys(); });
    } else if (!keys_) {
        keys_ = loop_->when_readable(terminal_->descriptor(), [this] { relay_keys(); });
    }
}

void TerminalRelay::relay_output() {
    if (!std::exchange(takes_keys_, true)) connect();
    copy_output();
}

bool TerminalRelay::copy_output() {
    std::array<char, 4096> block{};
    const auto count = ::read(near_.get(), block.data(), block.size());
    if (count > 0) terminal_->write({block.data(), static_cast<std::size_t>(count)});
    return count > 0;
}

// More than a terminal can hold, yet bounded, because the command may still be writing.
void TerminalRelay::drain_output() {
    for (int blocks = 0; blocks < 64 && copy_output(); ++blocks) {
    }
}

void TerminalRelay::copy_size() {
    winsize size{};
    if (::ioctl(terminal_->descriptor(), TIOCGWINSZ, &size) == 0) ::ioctl(near_.get(), TIOCSWINSZ, &size);
}

}  // namespace postern::run
