#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/host.hpp"

namespace postern::masking {

class Keyring;
class Placeholders;

// How a request travels to its origin. Secrets are swapped in over verified TLS alone.
enum class Transport : std::uint8_t { cleartext, verified_tls };

struct PlaceholderVariable {
    std::string name;
    std::string placeholder;
};

struct FoundSecret {
    std::string_view text;
    std::string name;
};

// One client's secrets, each with its placeholder and its hosts. Used by one thread. Copies are the same vault.
class Vault {
public:
    Vault();  // holds nothing

    // A run's: every secret, with random placeholders.
    explicit Vault(std::shared_ptr<const Keyring> keyring);

    // The same with placeholders that follow from `seed`, so that a run's commands agree on them.
    Vault(std::shared_ptr<const Keyring> keyring, std::string seed);

    // A grant's: the secrets named, with placeholders that follow from `key` and `grant_id`. Nothing is compiled.
    // Names that the keyring lacks are ignored.
    Vault(std::shared_ptr<const Keyring> keyring, std::span<const std::string> names, std::string_view key,
          std::string_view grant_id);

    // Moves this vault, and the replies in flight that use it, to a keyring that was loaded afresh. Gives false,
    // changing nothing, if that lacks a secret which those replies must go on masking.
    [[nodiscard]] bool follow(std::shared_ptr<const Keyring> keyring);

    // Takes on a placeholder that another replica made for this grant, from a value of a shape that is unknown here.
    // Ignores any other text.
    void recognise(const std::string& placeholder);

    // Whether any secret, for this client or another, is bound to this destination, whose TLS must then be terminated.
    bool binds(const policy::Destination& destination) const;

    // What the command's environment must hold.
    std::vector<PlaceholderVariable> variables() const;

    // `text` with each real value, in any form that is masked, turned into its placeholder.
    std::string mask(std::string_view text) const;

    // The parts of `text` that mask() replaces, in order.
    std::vector<FoundSecret> find(std::string_view text) const;

    // The same placeholders, of one secret alone.
    Vault only(const std::string& name) const;

    // For masking/ itself: the placeholders of the keyring's latest values. Valid until the next call.
    const std::shared_ptr<const Placeholders>& placeholders() const;

private:
    struct State;
    std::shared_ptr<State> state_;
};

}  // namespace postern::masking
