#pragma once

#include <filesystem>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "base/process/environment.hpp"
#include "launcher/file_plan.hpp"
#include "policy/secret_spec.hpp"
#include "proxy/masking/vault/keyring.hpp"
#include "proxy/masking/vault/vault.hpp"
#include "secrets/logins/renewal.hpp"
#include "secrets/settings/filter.hpp"

namespace postern::secrets {

// A value that a run has read, for its commands, whose sources then need not run or be read again.
struct KnownValue {
    std::string name;
    std::string label;
    std::string variable;
    masking::SecretRole role = masking::SecretRole::token;
    std::string value;

    auto fields(auto& archive) { return archive(name, label, variable, role, value); }
};

// The policy's secrets, read from their sources. A run goes on with Vault(secrets.keyring()).
class Secrets {
public:
    // Throws Error, which names the secret and never its value. A gateway that reloads passes the keyring that was in
    // force as `earlier`, so that live grants keep their placeholders.
    Secrets(std::span<const policy::SecretSpec> specs, const SourcePlaces& places,
            const masking::Keyring* earlier = nullptr, std::span<const KnownValue> known = {},
            const std::stop_token& stop = {});
    Secrets(const Secrets&) = delete;
    Secrets& operator=(const Secrets&) = delete;
    ~Secrets();

    std::shared_ptr<const masking::Keyring> keyring() const;

    // The latest values of those that come from a file or a command.
    std::vector<KnownValue> known_values() const;

    // For logs and questions: each real value becomes "[secret NAME]".
    std::string redact(std::string_view text) const;

    // What the command reads in the place of each `mask_file`.
    std::vector<launcher::MemoryFile> masked_files(const SettingsFilter& filter, const launcher::FilePlan& plan) const;

    // For a process of its own: it blocks, and changes no keyring. A login that it renews is saved. Throws Error.
    masking::WholeReply make_token_call(const masking::TokenCall& call, const SendCall& send) const;

    // Afterwards the reply's tokens are masked and usable. Throws Error if it must not be passed on.
    void take_tokens(const masking::TokenCall& call, masking::WholeReply& reply);

    // For the opening line.
    std::vector<std::string> masked_file_names() const;
    bool is_from_dotenv(std::string_view name) const;

    // Starts a thread if any secret has `refresh:`. The thread takes no signals, and reports a failed refresh with
    // say(). The old value then stays in use.
    void start_refreshing();

private:
    struct State;
    std::unique_ptr<State> state_;
};

// Hides the files that secrets come from, and protects the programs. Reads and runs none of them.
void protect_secret_sources(std::span<const policy::SecretSpec> specs, launcher::FileRequest& request);

// The same for a secret that this run does not have. A file to mask is hidden, and a program may be missing.
void protect_withheld_source(const policy::SecretOrigin& origin, launcher::FileRequest& request);

// Removes the variable that such a secret comes from, and any other that holds its value. Returns their names.
std::vector<std::string> withhold_source_variables(const policy::SecretOrigin& origin, Environment& environment);

// Turns each real value in `words` into its placeholder. For the command's arguments.
std::vector<std::string> masked_words(std::span<const std::string> words, const masking::Vault& vault);

// Does the same to every value, and sets vault.variables(). Returns the names that now hold no credential but a
// placeholder: pass them to withhold_credentials(), which comes next.
std::vector<std::string> mask_environment(Environment& environment, const masking::Vault& vault);

}  // namespace postern::secrets
