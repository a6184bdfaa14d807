#include "proxy/masking/vault/keyring.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "policy/secret_spec.hpp"
#include "proxy/masking/matching/replacer.hpp"
#include "proxy/masking/vault/snapshot.hpp"
#include "proxy/masking/vault/token_shape.hpp"

namespace postern::masking {
namespace {

void check_maskable(const Secret& secret) {
    const std::string_view value = secret.value.reveal();
    const auto refuse = [&](std::string_view why) {
        throw Error(fmt::format("secret {}: {}", secret.variable.empty() ? secret.spec->name : secret.variable, why));
    };
    if (value.empty()) refuse("its value is empty");
    if (std::ranges::any_of(value, [](unsigned char c) { return c < ' ' || c == 0x7f; })) {
        refuse("its value has a line break or another control character inside; it must be one line of text");
    }
    if (value.size() > limits::longest_secret) {
        refuse(fmt::format("its value is longer than {} bytes", limits::longest_secret));
    }
    if (hidden_characters(value) < limits::shortest_secret) {
        const bool is_presets = secret.spec->optional && !secret.variable.empty();
        refuse(fmt::format(
            "its value is too short to mask safely; it needs {} characters besides any well-known prefix{}",
            limits::shortest_secret, is_presets ? ". If it is no real key, add --pass-env " + secret.variable : ""));
    }
}

KeptSecret with_history(const Secret& secret, const Snapshot* earlier) {
    check_maskable(secret);
    KeptSecret kept{secret, {}};
    if (earlier) {
        const auto before = std::ranges::find(earlier->secrets, secret.label, &Secret::label);
        if (before != earlier->secrets.end()) kept.values = before->values;
    }
    if (std::ranges::count(kept.values, secret.value.reveal(), &SecretText::reveal) == 0) {
        // The first stays, because the command holds its placeholder.
        if (kept.values.size() == limits::values_of_one_secret) kept.values.erase(kept.values.begin() + 1);
        kept.values.push_back(secret.value);
    }
    return kept;
}

class Redactor final : public Replacer {
public:
    explicit Redactor(std::shared_ptr<const Snapshot> snapshot) : snapshot_(std::move(snapshot)) {}

private:
    const Matcher& matcher() override { return snapshot_->matcher; }
    std::string replacement(const Match& match, std::string_view /*spelling*/) override {
        return fmt::format("[secret {}]", snapshot_->meanings[match.needle].secret->spec->name);
    }

    std::shared_ptr<const Snapshot> snapshot_;
};

}  // namespace

Keyring::Keyring(const std::vector<Secret>& secrets, const Keyring* earlier) {
    const auto before = earlier ? earlier->snapshot() : nullptr;
    std::vector<KeptSecret> kept;
    kept.reserve(secrets.size());
    for (const Secret& secret : secrets) kept.push_back(with_history(secret, before.get()));
    publish(std::make_shared<Snapshot>(std::move(kept)));
}

void Keyring::renew(const std::vector<Secret>& fresh) {
    const auto before = snapshot();
    std::vector<KeptSecret> kept = before->secrets;
    bool changed = false;
    for (KeptSecret& secret : kept) {
        const auto renewed = std::ranges::find(fresh, secret.label, &Secret::label);
        if (renewed == fresh.end() || renewed->value.reveal() == secret.value.reveal()) continue;
        secret = with_history(*renewed, before.get());
        changed = true;
    }
    if (changed) publish(std::make_shared<Snapshot>(std::move(kept)));
}

std::string Keyring::redact(std::string_view text) const {
    return Redactor(snapshot()).replace_in(text);
}

std::shared_ptr<const Snapshot> Keyring::snapshot() const {
    const std::scoped_lock lock(mutex_);
    return snapshot_;
}

void Keyring::publish(std::shared_ptr<const Snapshot> snapshot) {
    const std::scoped_lock lock(mutex_);
    snapshot_ = std::move(snapshot);
    latest_ = snapshot_.get();
}

}  // namespace postern::masking
