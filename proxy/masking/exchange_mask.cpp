#include "proxy/masking/exchange_mask.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/digest.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "proxy/masking/reply/content_codings.hpp"
#include "proxy/masking/reply/reply_filter.hpp"
#include "proxy/masking/request/advice.hpp"
#include "proxy/masking/request/aws_signer.hpp"
#include "proxy/masking/request/body_hash.hpp"
#include "proxy/masking/request/body_swap.hpp"
#include "proxy/masking/request/exclusive.hpp"

namespace postern::masking {
namespace {

// Leaves the origin no choice of protocol that could not be masked.
std::optional<policy::Verdict> narrow_upgrade(http::RequestHead& head) {
    if (head.upgrade.empty()) return std::nullopt;
    if (equals_ignoring_case(head.upgrade, "websocket")) {
        head.fields.remove("sec-websocket-extensions");
        return std::nullopt;
    }
    // Clients offer these in passing, and go on without them.
    if (equals_ignoring_case(head.upgrade, "h2c") || head.upgrade.starts_with("TLS/")) {
        head.upgrade.clear();
        head.fields.remove("http2-settings");
        return std::nullopt;
    }
    return policy::Verdict{
        .why = fmt::format("a secret is bound to this host, and the protocol \"{}\" cannot be checked for it",
                           printable(head.upgrade.substr(0, 40))),
        .fix = "use WebSocket, or bind no secret to this host"};
}

// Such a host checks the signature, which covers the range, and shows the signer only what is the signer's.
bool is_signed_for_aws(const http::RequestHead& head, std::span<const policy::SecretSpec* const> specs) {
    return std::ranges::count(specs, policy::Signing::aws_sigv4, &policy::SecretSpec::sign) > 0 &&
           aws_key_id(head.fields.find("authorization").value_or(""));
}

}  // namespace

struct ExchangeMask::State {
    State(Vault its_vault, policy::Destination its_destination, Transport its_transport)
        : vault(std::move(its_vault)),
          placeholders(vault.placeholders()),
          destination(std::move(its_destination)),
          transport(its_transport) {
        for (const UsableSecret& usable : placeholders->secrets()) {
            if (usable.spec().binds(destination)) bound.push_back(&usable);
        }
        for (const policy::SecretSpec* spec : placeholders->withheld()) {
            if (spec->binds(destination)) withheld.push_back(spec);
        }
    }

    bool is_masked() const { return !bound.empty() || !withheld.empty(); }

    // So that a value cannot be fetched in halves.
    void ask_for_margin(http::RequestHead& head) {
        if (std::exchange(wishes.needs_margin, true)) return;
        wishes.range = ByteRange::widen(head, placeholders->snapshot().matcher.longest_spelling());
    }

    Vault vault;
    std::shared_ptr<const Placeholders> placeholders;  // one snapshot for the whole request
    policy::Destination destination;
    Transport transport;
    std::vector<const UsableSecret*> bound;
    std::vector<const policy::SecretSpec*>
        withheld;  // bound here for other clients, whose requests the origin may show
    UsedSecrets used;
    std::optional<AwsSigner> signer;
    BodyHash body_hash;
    ReplyWishes wishes;
    SentRequest sent;
};

ExchangeMask::ExchangeMask(Vault& vault, const policy::Destination& destination, Transport transport) {
    if (!vault.placeholders()->snapshot().secrets.empty())
        state_ = std::make_shared<State>(vault, destination, transport);
}

RequestPlan ExchangeMask::swap_request(http::RequestHead& head) {
    if (!state_) return {};
    State& state = *state_;
    RequestPlan plan;
    if (state.is_masked()) {
        plan.refusal = refuse_foreign_credential(head, state.bound, state.withheld, *state.placeholders);
        if (!plan.refusal) plan.refusal = narrow_upgrade(head);
        if (plan.refusal) return plan;
        state.wishes.codings = narrow_accepted_codings(head.fields);
        if (!state.withheld.empty() && !is_signed_for_aws(head, state.withheld)) state.ask_for_margin(head);
        // The whole purpose of TRACE is to be echoed (RFC 9110, section 9.3.8).
        if (state.transport == Transport::verified_tls && head.method != "TRACE") plan = swap_secrets(head);
    }
    if (state.used.names().size() < state.placeholders->secrets().size()) {
        state.sent = {head.fields, head.target};
        if (head.has_body && state.used.names().empty() && !plan.body && plan.gather_up_to == 0) {
            plan.body = keep_body_start({state_, &state.sent});
        }
    }
    return plan;
}

RequestPlan ExchangeMask::swap_secrets(http::RequestHead& head) {
    State& state = *state_;
    state.signer = AwsSigner::for_request(head, state.bound);
    if (auto refusal = state.signer ? state.signer->refusal(head) : std::nullopt) return {std::move(refusal)};
    swap_in_head(head, state.bound, state.used);
    auto body = head.has_body && !state.signer ? BodySwap::make(head, state.bound, {state_, &state.used}) : nullptr;
    // Without a secret the request gets only what anyone could, and its range may be signed by someone else.
    if (state.signer || body || !state.used.names().empty()) state.ask_for_margin(head);

    if (state.signer) {
        if (AwsSigner::needs_body(head)) return {.gather_up_to = limits::signed_body_bytes};
        state.signer->sign(head, sha256_hex({}), state.used);
        return {};  // the body is as its client hashed it
    }
    if (body && !body->keeps_length() && head.content_length) {
        // Some origins refuse a body of unknown length.
        if (*head.content_length <= limits::swapped_body_gather_bytes) {
            return {.gather_up_to = limits::swapped_body_gather_bytes};
        }
        head.content_length.reset();
    }
    return {.body = std::move(body)};
}

void ExchangeMask::note_gathered(std::string_view body_so_far) {
    if (state_ && state_->signer) state_->body_hash.catch_up(body_so_far);
}

void ExchangeMask::complete_request(http::RequestHead& head, std::string& body) {
    State& state = *state_;
    if (const auto swap = BodySwap::make(head, state.bound, {state_, &state.used})) {
        body = swap->replace_in(body);
        state.body_hash = {};
    }
    head.content_length = body.size();
    if (state.signer) state.signer->sign(head, state.body_hash.finish_hex(body), state.used);
}

std::unique_ptr<http::BodyFilter> ExchangeMask::mask_reply(http::ResponseHead& head) {
    if (!state_ || !state_->is_masked()) return nullptr;
    ValueMask mask(state_->vault, {state_, &state_->destination});
    // On copies, so that the body's filter starts with nothing replaced.
    ValueMask(mask).mask_fields(head.fields);
    if (mask.finds_value_in(head.reason)) head.reason = ValueMask(mask).replace_in(head.reason);
    return make_reply_filter(head, std::move(mask), state_->wishes);
}

void ExchangeMask::mask_trailers(http::Fields& trailers) {
    if (state_ && state_->is_masked()) ValueMask(state_->vault, {state_, &state_->destination}).mask_fields(trailers);
}

std::span<const std::string> ExchangeMask::swapped_names() const {
    return state_ ? state_->used.names() : std::span<const std::string>();
}

std::optional<std::string> ExchangeMask::advice() const {
    if (!state_) return std::nullopt;
    for (const UsableSecret& usable : state_->placeholders->secrets()) {
        if (state_->used.has(usable)) continue;
        if (auto advice = explain_unswapped(state_->sent, usable, state_->destination, state_->transport))
            return advice;
    }
    return std::nullopt;
}

}  // namespace postern::masking
