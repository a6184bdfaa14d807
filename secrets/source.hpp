#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "policy/secret_spec.hpp"
#include "proxy/masking/vault/keyring.hpp"
#include "secrets/variables.hpp"

namespace postern::secrets {

struct SourceReading {
    std::vector<masking::Secret> secrets;
    std::optional<masking::SecretText> file;  // all of a `mask_file`
};

// Where one entry of the policy gets its values. Errors name the secret and never a value.
class SecretSource {
public:
    SecretSource(const policy::SecretSpec& spec, SourcePlaces places);

    const policy::SecretSpec& spec() const { return *spec_; }

    // Of a file, with no links. Throws Error for one that a command could have planted.
    std::filesystem::path real_file() const;

    // Blocks while a command runs.
    SourceReading read(const std::stop_token& stop = {}) const;

private:
    masking::SecretText read_text(const std::stop_token& stop) const;

    std::shared_ptr<const policy::SecretSpec> spec_;
    SourcePlaces places_;
};

}  // namespace postern::secrets
