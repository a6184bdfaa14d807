#pragma once

#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

#include "launcher/writable_places.hpp"
#include "masking/keyring.hpp"
#include "policy/secret_spec.hpp"

namespace postern {

struct SourceReading {
    std::vector<Secret> secrets;
    std::optional<SecretText> file;  // all of a `mask_file`
};

// Where one entry of the policy gets its values. Errors name the secret and never a value.
class SecretSource {
public:
    SecretSource(const SecretSpec& spec, WritablePlaces places);

    const SecretSpec& spec() const { return *spec_; }

    // Blocks while a command runs.
    SourceReading read(const std::stop_token& stop = {}) const;

private:
    SecretText read_text(const std::stop_token& stop) const;

    std::shared_ptr<const SecretSpec> spec_;
    WritablePlaces places_;
};

}  // namespace postern
