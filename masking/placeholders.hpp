#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "masking/edition.hpp"
#include "policy/secret_spec.hpp"

namespace postern {

// A secret that a client may use.
struct HeldSecret {
    const KeptSecret* secret;
    std::string seed;
    // One for each shape that its values have had, the current value's first. Each stands for the current value.
    std::vector<std::string> placeholders;

    const SecretSpec& spec() const { return *secret->spec; }
    std::string_view value() const { return secret->value.reveal(); }

    // Whether it is the placeholder of some shape. Another replica may have read a value of a shape unknown here.
    bool could_have_issued(std::string_view token) const;
};

// One client's placeholders for one edition of the keyring. Never changes.
class Placeholders {
public:
    // Without `names` the client holds every secret. `issued` are placeholders that other replicas gave it.
    Placeholders(std::shared_ptr<const Edition> edition, std::string seed,
                 const std::optional<std::vector<std::string>>& names, std::span<const std::string> issued);

    const Edition& edition() const { return *edition_; }
    std::span<const HeldSecret> held() const { return held_; }
    std::span<const SecretSpec* const> withheld() const { return withheld_; }

    // What takes the place of a needle. Secrets that the client does not hold are masked too.
    std::string stand_in(std::size_t needle, const Destination* origin) const;

private:
    std::shared_ptr<const Edition> edition_;
    std::string seed_;
    std::vector<HeldSecret> held_;
    std::vector<const SecretSpec*> withheld_;
};

}  // namespace postern
