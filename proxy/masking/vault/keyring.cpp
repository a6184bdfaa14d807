#include "proxy/masking/vault/keyring.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "policy/secret_spec.hpp"
#include "proxy/masking/matching/replacer.hpp"
#include "proxy/masking/vault/snapshot.hpp"
#include "proxy/masking/vault/token_shape.hpp"

namespace postern::masking {
namespace {

void check_maskable(const Secret& secret) {
    const auto why = why_not_maskable(secret.value.reveal());
    if (!why) return;
    const bool is_presets = secret.spec->optional && !secret.variable.empty();
    throw Error(fmt::format("secret {}: {}{}", secret.variable.empty() ? secret.spec->name : secret.variable, *why,
                            is_presets ? ". If it is no real key, add --pass-env " + secret.variable : ""));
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

std::optional<std::string> why_not_maskable(std::string_view value) {
    if (value.empty()) return "its value is empty";
    if (std::ranges::any_of(value, [](unsigned char c) { return c < ' ' || c == 0x7f; }))
        return "its value has a line break or another control character inside; it must be one line of text";
    if (value.size() > limits::longest_secret)
        return fmt::format("its value is longer than {} bytes", limits::longest_secret);
    if (hidden_characters(value) >= limits::shortest_secret) return std::nullopt;
    return fmt::format("its value is too short to mask safely; it needs {} characters besides any well-known prefix",
                       limits::shortest_secret);
}

Keyring::Keyring(const std::vector<Secret>& secrets, const Keyring* earlier) {
    const auto before = earlier ? earlier->snapshot() : nullptr;
    std::vector<KeptSecret> kept;
    kept.reserve(secrets.size());
    for (const Secret& secret : secrets) kept.push_back(with_history(secret, before.get()));
    publish(std::make_shared<Snapshot>(std::move(kept)));
}

void Keyring::renew(const std::vector<Secret>& fresh) {
    const std::scoped_lock lock(changing_);
    const auto before = snapshot();
    std::vector<KeptSecret> kept = before->secrets;
    bool changed = false;
    for (const Secret& secret : fresh) {
        const auto old = std::ranges::find(kept, secret.label, &Secret::label);
        if (old == kept.end()) {
            kept.push_back(with_history(secret, nullptr));
        } else if (old->value.reveal() != secret.value.reveal()) {
            *old = with_history(secret, before.get());
        } else {
            continue;
        }
        changed = true;
    }
    if (changed) publish(std::make_shared<Snapshot>(std::move(kept)));
}

void Keyring::add_minted(std::vector<Secret> minted) {
    if (minted.empty()) return;
    const std::scoped_lock lock(changing_);
    std::vector<KeptSecret> kept = snapshot()->secrets;
    const auto group = fmt::format("minted {}", ++replies_);
    for (std::size_t number = 0; Secret & secret : minted) {
        secret.label = fmt::format("{} {} {}", secret.spec->name, group, number++);
        secret.group = group;
        secret.is_minted = true;
        kept.push_back(with_history(secret, nullptr));
    }
    while (std::cmp_greater(std::ranges::count(kept, true, &Secret::is_minted), limits::minted_tokens))
        kept.erase(std::ranges::find(kept, true, &Secret::is_minted));
    publish(std::make_shared<Snapshot>(std::move(kept)));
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
