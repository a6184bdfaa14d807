#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "masking/keyring.hpp"
#include "masking/vault.hpp"
#include "policy/secret_spec.hpp"

namespace postern {

// Runs a secret's command outside the fence and returns its output. Throws Error if it fails or takes too long.
// Called from the refreshing thread too.
using SourceRunner = std::function<std::string(const std::vector<std::string>& words)>;

// What the command reads in the place of a credential file. It holds no real value.
struct MaskedFile {
    std::filesystem::path path;
    std::string content;
};

// The policy's secrets, read from their sources. A run goes on with Vault(secrets.keyring()).
class Secrets {
public:
    // Throws Error, which names the secret and never its value. A gateway that reloads passes the keyring that was in
    // force as `earlier`, so that live grants keep their placeholders.
    Secrets(std::span<const SecretSpec> specs, SourceRunner run, const Keyring* earlier = nullptr);
    Secrets(const Secrets&) = delete;
    Secrets& operator=(const Secrets&) = delete;
    ~Secrets();

    std::shared_ptr<const Keyring> keyring() const;

    // For logs and questions: each real value becomes "[secret NAME]".
    std::string redact(std::string_view text) const;

    std::vector<MaskedFile> masked_files(const Vault& vault) const;

    // Starts a thread if any secret has `refresh:`, so call it after the last fork. The thread takes no signals, and
    // reports a failed refresh with say(). The old value then stays in use.
    void start_refreshing();

private:
    struct State;
    std::unique_ptr<State> state_;
};

// The files that secrets come from, which the fence must hide. Reads none of them.
std::vector<std::filesystem::path> secret_source_files(std::span<const SecretSpec> specs);

// Turns each real value in `words` into its placeholder. For the command's arguments.
std::vector<std::string> masked_words(std::span<const std::string> words, const Vault& vault);

// Does the same to "NAME=value" entries, and sets vault.variables(). Withhold other credentials first, since these
// variables look like credentials too.
std::vector<std::string> masked_environment(std::span<const std::string> entries, const Vault& vault);

}  // namespace postern
