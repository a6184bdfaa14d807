#include "proxy/masking/vault/vault.hpp"

#include <algorithm>

#include "base/digest.hpp"
#include "base/random.hpp"
#include "proxy/masking/matching/encoding.hpp"
#include "proxy/masking/vault/placeholders.hpp"
#include "proxy/masking/vault/value_mask.hpp"

namespace postern::masking {

struct Vault::State {
    std::shared_ptr<const Keyring> keyring;
    std::string seed;
    std::optional<std::vector<std::string>> names;
    std::vector<std::string> issued;  // few, since only replicas can make one
    std::shared_ptr<const Placeholders> placeholders;
};

Vault::Vault() : Vault(std::make_shared<Keyring>(std::vector<Secret>())) {}

Vault::Vault(std::shared_ptr<const Keyring> keyring) : Vault(std::move(keyring), random_bytes(32)) {}

Vault::Vault(std::shared_ptr<const Keyring> keyring, std::string seed)
    : state_(std::make_shared<State>(State{std::move(keyring), std::move(seed)})) {}

Vault::Vault(std::shared_ptr<const Keyring> keyring, std::span<const std::string> names, std::string_view key,
             std::string_view grant_id)
    : state_(std::make_shared<State>(
          State{std::move(keyring), hmac_sha256(key, grant_id), std::vector(names.begin(), names.end())})) {}

bool Vault::follow(std::shared_ptr<const Keyring> keyring) {
    const auto fresh = keyring->snapshot();
    const auto is_kept = [&](const KeptSecret& secret) {
        return std::ranges::find(fresh->secrets, secret.label, &Secret::label) != fresh->secrets.end();
    };
    if (!std::ranges::all_of(placeholders()->snapshot().secrets, is_kept)) return false;
    state_->keyring = std::move(keyring);
    return true;
}

void Vault::recognise(const std::string& placeholder) {
    const auto secrets = placeholders()->secrets();
    const auto knows_it = [&](const UsableSecret& each) {
        return std::ranges::count(each.placeholders, placeholder) > 0;
    };
    const auto owns_it = [&](const UsableSecret& each) { return each.could_have_issued(placeholder); };
    if (std::ranges::any_of(secrets, knows_it) || std::ranges::none_of(secrets, owns_it)) return;
    state_->issued.push_back(placeholder);
    state_->placeholders.reset();
}

bool Vault::binds(const policy::Destination& destination) const {
    return std::ranges::any_of(placeholders()->snapshot().secrets,
                               [&](const KeptSecret& secret) { return secret.spec->binds(destination); });
}

std::vector<PlaceholderVariable> Vault::variables() const {
    std::vector<PlaceholderVariable> variables;
    for (const UsableSecret& usable : placeholders()->secrets()) {
        if (!usable.secret->variable.empty())
            variables.push_back({usable.secret->variable, usable.placeholders.front()});
    }
    return variables;
}

std::string Vault::mask(std::string_view text) const {
    return ValueMask(*this).replace_in(text);
}

std::vector<FoundSecret> Vault::find(std::string_view text) const {
    const Snapshot& snapshot = placeholders()->snapshot();
    std::vector<FoundSecret> found;
    while (const auto match = snapshot.matcher.find(text)) {
        found.push_back({text.substr(match->at, match->length), snapshot.meanings[match->needle].secret->spec->name});
        text.remove_prefix(match->at + match->length);
    }
    return found;
}

Vault Vault::only(const std::string& name) const {
    Vault part = *this;
    part.state_ = std::make_shared<State>(State{state_->keyring, state_->seed, std::vector{name}});
    return part;
}

const std::shared_ptr<const Placeholders>& Vault::placeholders() const {
    State& state = *state_;
    if (!state.placeholders || !state.keyring->is_latest(state.placeholders->snapshot())) {
        state.placeholders =
            std::make_shared<Placeholders>(state.keyring->snapshot(), state.seed, state.names, state.issued);
    }
    return state.placeholders;
}

}  // namespace postern::masking
