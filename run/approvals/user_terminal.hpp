#pragma once

#include <termios.h>

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/fd.hpp"

namespace postern::run {

// postern's controlling terminal. It is left as it was found.
class UserTerminal {
public:
    static std::unique_ptr<UserTerminal> open();  // null if there is none

    explicit UserTerminal(Fd descriptor);
    ~UserTerminal();

    int descriptor() const { return descriptor_.get(); }
    bool in_foreground() const;

    // The settings that it has when postern leaves it alone.
    termios usual_settings() const;

    // Only in the foreground.
    void apply(const termios& settings);
    void restore();

    // What has been typed, which may be nothing. No result once the terminal has hung up.
    std::optional<std::string> read() const;

    // Waits for room. What a terminal that has hung up cannot take is dropped.
    void write(std::string_view bytes) const;

private:
    Fd descriptor_;
    std::optional<termios> found_;
};

}  // namespace postern::run
