#pragma once

#include <cstddef>
#include <vector>

#include "proxy/masking/matching/forms.hpp"
#include "proxy/masking/matching/matcher.hpp"
#include "proxy/masking/vault/keyring.hpp"

namespace postern::masking {

struct KeptSecret : Secret {
    std::vector<SecretText> values;  // all that are masked, oldest first, with the current one among them
};

// A value, or a piece of it that is a secret by itself.
struct ValuePart {
    bool of_login = false;  // of the login that the value holds in base64
    std::size_t start = 0;

    // Takes the same piece of a placeholder too.
    SecretText of(std::string_view value) const;
};

// What a needle of the matcher stands for.
struct NeedleMeaning {
    const KeptSecret* secret;
    const SecretText* value;
    ValuePart part;
    const Form* form;
};

// A keyring's content between two refreshes. Never changes.
struct Snapshot {
    explicit Snapshot(std::vector<KeptSecret> kept);

    std::vector<KeptSecret> secrets;
    std::vector<NeedleMeaning> meanings;
    Matcher matcher;
};

}  // namespace postern::masking
