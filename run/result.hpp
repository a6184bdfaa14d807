#pragma once

#include <functional>
#include <memory>
#include <string>

#include "audit/outcome.hpp"
#include "base/process/ending.hpp"
#include "proxy/masking/vault/keyring.hpp"

namespace postern::run {

// What has come of a run so far. Each stage adds to it, so a failure at any point is still said, logged and reported.
struct Result {
    audit::Outcome outcome;
    std::shared_ptr<const masking::Keyring> keyring;  // null until the secrets are read
    bool ended_as_asked = false;                      // then its own exit code is no failure

    // Runs `step`, and turns what it throws into a failure of the run.
    void attempt(const std::function<void()>& step);
    void fail(const std::string& error);

    void note_command_ending(const Ending& ending);
    void settle_exit_code(bool keep_commands_code);
    Ending ending() const { return {outcome.exit_code, outcome.error.empty() ? outcome.signal : 0}; }

    std::string redacted(std::string_view text) const { return keyring ? keyring->redact(text) : std::string(text); }
};

}  // namespace postern::run
