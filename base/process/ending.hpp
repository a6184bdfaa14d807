#pragma once

namespace postern {

// How a process ended.
struct Ending {
    int code = 0;    // as a shell gives it: 128 + signal after a signal
    int signal = 0;  // 0 if it exited

    static Ending by_signal(int signal);
    static Ending from_wait_status(int status);
};

// Ends postern by `signal`, without a core dump, so that its caller sees what the command's caller would have.
[[noreturn]] void die_by(int signal);

}  // namespace postern
