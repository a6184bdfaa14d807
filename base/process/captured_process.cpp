#include "base/process/captured_process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/kernel_files.hpp"
#include "base/limits.hpp"
#include "base/process/outside_child.hpp"

namespace postern {
namespace {

// A file, so that a program which reads none of it cannot block postern or raise SIGPIPE.
Fd input_file(std::string_view text) {
    Fd file(checked(::memfd_create("input", MFD_CLOEXEC), "cannot make a program's input"));
    write_all(file.get(), text, "a program's input");
    ::lseek(file.get(), 0, SEEK_SET);
    return file;
}

// Reads what is there now, into room that was reserved, so that no copy of a secret is left in freed memory.
void drain_output(Fd& pipe, std::string& text, const std::string& name) {
    constexpr std::size_t step = 4096;
    text.reserve(limits::outside_program_output + step);
    while (pipe) {
        const auto size = text.size();
        text.resize(size + step);
        const auto count = ::read(pipe.get(), &text[size], step);
        text.resize(size + std::max<ssize_t>(count, 0));
        if (text.size() > limits::outside_program_output) {
            ::explicit_bzero(text.data(), text.size());
            throw Error(fmt::format("{} printed more than {} bytes", name, limits::outside_program_output));
        }
        if (count == 0) pipe.reset();
        if (count < 0) return;
    }
}

}  // namespace

OutsideProgram::Outcome run_captured(const std::filesystem::path& file, const std::vector<std::string>& arguments,
                                     const Environment& environment, const OutsideProgram::Call& call) {
    using Clock = std::chrono::steady_clock;
    const auto deadline = Clock::now() + call.timeout;
    const Fd input = input_file(call.input);
    Pipe output;
    Pipe errors;
    OutsideChild child(file, arguments, environment,
                       {input.get(), output.in.get(), call.keep_errors ? errors.in.get() : STDERR_FILENO});
    for (auto* pipe : {&output, &errors}) {
        pipe->in.reset();
        ::fcntl(pipe->out.get(), F_SETFL, O_NONBLOCK);
    }
    const Fd stopped(checked(::eventfd(0, EFD_CLOEXEC), "eventfd"));
    const std::stop_callback on_stop(call.stop, [&] { ::eventfd_write(stopped.get(), 1); });

    // Its end counts, not its pipes': it may leave an agent behind that keeps them open.
    OutsideProgram::Outcome outcome;
    for (bool running = true; running && !outcome.timed_out;) {
        const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
        std::array<pollfd, 4> waits{{{child.ending_descriptor(), POLLIN},
                                     {stopped.get(), POLLIN},
                                     {output.out.get(), POLLIN},
                                     {errors.out.get(), POLLIN}}};
        ::poll(waits.data(), waits.size(), static_cast<int>(std::clamp<std::int64_t>(left, 0, 60'000)));
        drain_output(output.out, outcome.output, arguments.front());
        if (errors.out && waits[3].revents != 0) drain_output(errors.out, outcome.errors, arguments.front());
        running = waits[0].revents == 0;
        outcome.timed_out = running && (left <= 0 || waits[1].revents != 0);
    }
    outcome.ending = child.finish();
    return outcome;
}

}  // namespace postern
