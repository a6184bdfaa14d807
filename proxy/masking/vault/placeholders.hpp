#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "policy/secret_spec.hpp"
#include "proxy/masking/vault/snapshot.hpp"

namespace postern::masking {

// A secret that a client may use.
struct UsableSecret {
    const KeptSecret* secret;
    std::string seed;
    // One for each shape that its values have had, the current value's first. Each stands for the current value.
    std::vector<std::string> placeholders;

    const policy::SecretSpec& spec() const { return *secret->spec; }
    std::string_view value() const { return secret->value.reveal(); }

    // Whether it is the placeholder of some shape. Another replica may have read a value of a shape unknown here.
    bool could_have_issued(std::string_view token) const;
};

// One client's placeholders for one snapshot of the keyring. Never changes.
class Placeholders {
public:
    // Without `names` the client holds every secret. `issued` are placeholders that other replicas gave it.
    Placeholders(std::shared_ptr<const Snapshot> snapshot, std::string seed,
                 const std::optional<std::vector<std::string>>& names, std::span<const std::string> issued);

    const Snapshot& snapshot() const { return *snapshot_; }
    std::span<const UsableSecret> secrets() const { return secrets_; }
    std::span<const policy::SecretSpec* const> withheld() const { return withsecrets_; }

    // What takes the place of a needle. Secrets that the client does not hold are masked too.
    std::string stand_in(std::size_t needle, const policy::Destination* origin) const;

private:
    std::shared_ptr<const Snapshot> snapshot_;
    std::string seed_;
    std::vector<UsableSecret> secrets_;
    std::vector<const policy::SecretSpec*> withsecrets_;
};

}  // namespace postern::masking
