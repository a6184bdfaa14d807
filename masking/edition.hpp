#pragma once

#include <cstddef>
#include <vector>

#include "masking/keyring.hpp"
#include "masking/matching/forms.hpp"
#include "masking/matching/matcher.hpp"

namespace postern {

struct KeptSecret : Secret {
    std::vector<SecretText> values;  // all that are masked, oldest first, with the current one among them
};

// What a needle of the matcher stands for.
struct NeedleMeaning {
    const KeptSecret* secret;
    const SecretText* value;
    std::size_t start;  // the needle is of the value from here on
    const Form* form;
};

// A keyring's content between two refreshes. Never changes.
struct Edition {
    explicit Edition(std::vector<KeptSecret> kept);

    std::vector<KeptSecret> secrets;
    std::vector<NeedleMeaning> meanings;
    Matcher matcher;
};

}  // namespace postern
