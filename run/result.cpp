#include "run/result.hpp"

#include "base/process/exit_codes.hpp"

namespace postern::run {

void Result::attempt(const std::function<void()>& step) {
    try {
        step();
    } catch (const std::bad_alloc&) {
        fail("out of memory");
    } catch (const std::exception& error) {
        fail(redacted(error.what()));
    }
}

void Result::fail(const std::string& error) {
    outcome.exit_code = exit_code::refused;
    if (outcome.error.find(error) != std::string::npos) return;
    outcome.error += (outcome.error.empty() ? "" : "\n") + error;
}

void Result::note_command_ending(const Ending& ending) {
    outcome.command_exit_code = ending.code;
    outcome.signal = ending.signal;
}

void Result::settle_exit_code(bool keep_commands_code) {
    if (!outcome.error.empty()) return;
    outcome.exit_code = ended_as_asked ? 0 : *outcome.command_exit_code;
    const bool swallowed = !outcome.traffic.blocked.entries.empty() || !outcome.held.empty();
    if (outcome.exit_code == 0 && swallowed && !keep_commands_code) outcome.exit_code = exit_code::blocked;
}

}  // namespace postern::run
