#include "proxy/masking/vault/placeholders.hpp"

#include <algorithm>

#include "base/digest.hpp"
#include "base/limits.hpp"
#include "proxy/masking/matching/encoding.hpp"
#include "proxy/masking/vault/token_shape.hpp"

namespace postern::masking {
namespace {

// Tools keep a login's placeholder from one run to the next, or a note that the user has approved it. Knowing a
// placeholder gives nobody anything.
std::string seed_for_secret(std::string_view seed, const Secret& secret) {
    const bool lasts = (secret.spec->optional || secret.spec->token_url) && !secret.is_minted;
    return hmac_sha256(lasts ? "lasting" : seed, secret.label);
}

std::string placeholder_of(const Secret& secret, std::string_view value, std::string_view seed) {
    return secret.role == SecretRole::id_token ? placeholder_with_claims(value, seed) : placeholder_for(value, seed);
}

}  // namespace

bool UsableSecret::could_have_issued(std::string_view token) const {
    return !secret->is_minted && token.size() <= limits::longest_secret &&
           hidden_characters(token) >= limits::shortest_secret && placeholder_for(token, seed) == token;
}

Placeholders::Placeholders(std::shared_ptr<const Snapshot> snapshot, std::string seed,
                           const std::optional<std::vector<std::string>>& names, std::span<const std::string> issued)
    : snapshot_(std::move(snapshot)), seed_(std::move(seed)) {
    for (const KeptSecret& secret : snapshot_->secrets) {
        if (names && std::ranges::count(*names, secret.spec->name) == 0) {
            withsecrets_.push_back(secret.spec.get());
            continue;
        }
        UsableSecret usable{&secret, seed_for_secret(seed_, secret), {}};
        const auto add = [&](std::string placeholder) {
            if (std::ranges::count(usable.placeholders, placeholder) == 0)
                usable.placeholders.push_back(std::move(placeholder));
        };
        add(placeholder_of(secret, usable.value(), usable.seed));
        for (const SecretText& value : secret.values) {
            if (value.reveal() != usable.value()) add(placeholder_of(secret, value.reveal(), usable.seed));
        }
        for (const std::string& placeholder : issued) {
            if (usable.could_have_issued(placeholder)) add(placeholder);
        }
        secrets_.push_back(std::move(usable));
    }
}

std::string Placeholders::stand_in(std::size_t needle, const policy::Destination* origin) const {
    const NeedleMeaning& meaning = snapshot_->meanings[needle];
    const std::string_view value = meaning.value->reveal();

    // Two secrets may have one value. The origin's own is the one whose placeholder works there.
    const auto own = std::ranges::find_if(secrets_, [&](const UsableSecret& usable) {
        return usable.value() == value && (!origin || usable.spec().binds(*origin));
    });
    const std::string placeholder =
        own != secrets_.end() ? own->placeholders.front()
                              : placeholder_of(*meaning.secret, value, seed_for_secret(seed_, *meaning.secret));
    return meaning.form->of(meaning.part.of(placeholder).reveal());
}

}  // namespace postern::masking
