#include "proxy/masking/exchange_mask.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "proxy/masking/minting/token_call.hpp"
#include "proxy/masking/reply/content_codings.hpp"
#include "proxy/masking/reply/reply_filter.hpp"
#include "proxy/masking/request/advice.hpp"
#include "proxy/masking/request/agent_identity.hpp"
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
    std::vector<const UsableSecret*> for_request;    // those of `bound` that may go in this request
    std::vector<const UsableSecret*> for_token_url;  // or those whose token URL it is for
    std::optional<TokenCall> token_call;
    std::vector<const policy::SecretSpec*>
        withheld;  // bound here for other clients, whose requests the origin may show
    UsedSecrets used;
    std::optional<AwsSigner> signer;
    BodyHash body_hash;
    ReplyWishes wishes;
    SentRequest sent;
};

ExchangeMask::ExchangeMask(Vault& vault, const policy::Destination& destination, Transport transport) {
    const auto before = vault.placeholders();
    const LiveSource* last = nullptr;
    for (const Secret& secret : before->snapshot().secrets) {
        if (!secret.source || secret.source.get() == last || !secret.spec->binds(destination)) continue;
        secret.source->catch_up();
        last = secret.source.get();
    }
    if (!before->snapshot().secrets.empty()) state_ = std::make_shared<State>(vault, destination, transport);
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
        state.sent = {head.fields, head.method, head.target};
        if (head.has_body && state.used.names().empty() && !plan.body && plan.gather_up_to == 0) {
            plan.body = keep_body_start({state_, &state.sent});
        }
    }
    return plan;
}

// Sorts the bound secrets. Returns whether the request asks a token URL for tokens.
bool ExchangeMask::plan_token_request(const http::RequestHead& head) {
    State& state = *state_;
    // A registry gives anyone a token for its public images.
    const bool is_anonymous = head.method == "GET" && !head.has_body && !head.fields.find("authorization");
    for (const UsableSecret* usable : state.bound) {
        if (usable->spec().is_token_request(state.destination, head.method, head.target)) {
            if (!is_anonymous) state.for_token_url.push_back(usable);
        } else if (usable->spec().goes_in(state.destination, head.method, head.target)) {
            state.for_request.push_back(usable);
        }
    }
    return !state.for_token_url.empty();
}

RequestPlan ExchangeMask::swap_secrets(http::RequestHead& head) {
    State& state = *state_;
    if (plan_token_request(head)) return {.gather_up_to = limits::token_request_bytes};
    state.signer = AwsSigner::for_request(head, state.for_request);
    if (auto refusal = state.signer ? state.signer->refusal(head) : std::nullopt) return {std::move(refusal)};
    swap_in_head(head, state.for_request, state.used);
    swap_app_jwt(head, state.destination, state.for_request, state.used);
    sign_agent_assertion(head, state.for_request, state.used);
    auto body =
        head.has_body && !state.signer ? BodySwap::make(head, state.for_request, {state_, &state.used}) : nullptr;
    // Without a secret the request gets only what anyone could, and its range may be signed by someone else.
    if (state.signer || body || !state.used.names().empty()) state.ask_for_margin(head);

    if (state.signer) {
        state.wishes.is_from_store = true;
        if (AwsSigner::needs_body(head) || may_return_aws_credentials(state.signer->service()))
            return {.gather_up_to = limits::signed_body_bytes};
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

std::optional<policy::Verdict> ExchangeMask::complete_request(http::RequestHead& head, std::string& body) {
    State& state = *state_;
    if (!state.for_token_url.empty()) {
        try {
            state.token_call = oauth_call(head, body, state.for_token_url, state.used);
            return std::nullopt;
        } catch (const Error& error) {
            const policy::SecretSpec& spec = state.for_token_url.front()->spec();
            return policy::Verdict{.reason = policy::Reason::foreign_credential,
                                   .source = spec.source,
                                   .why = fmt::format("this is the token URL of {}, and {}", spec.name, error.what()),
                                   .fix = "log in outside postern"};
        }
    }
    if (const auto swap = BodySwap::make(head, state.for_request, {state_, &state.used})) {
        body = swap->replace_in(body);
        state.body_hash = {};
    }
    head.content_length = body.size();
    if (!state.signer) return std::nullopt;
    state.signer->sign(head, state.body_hash.finish_hex(body), state.used);
    if (may_return_aws_credentials(state.signer->service()) && returns_aws_credentials(head, body))
        state.token_call = {state.signer->spec(), Issuer::aws, head, body};
    return std::nullopt;
}

const TokenCall* ExchangeMask::token_call() const {
    return state_ && state_->token_call ? &*state_->token_call : nullptr;
}

void ExchangeMask::mask_whole_reply(WholeReply& reply) {
    ValueMask mask(state_->vault, {state_, &state_->destination});
    mask.mask_fields(reply.head.fields);
    reply.body = mask.replace_in(reply.body);
    reply.head.content_length = reply.body.size();
    reply.head.has_body = !reply.body.empty();
}

std::unique_ptr<http::BodyFilter> ExchangeMask::mask_reply(http::ResponseHead& head) {
    if (!state_ || !state_->is_masked()) return nullptr;
    for (const UsableSecret* usable : head.status == 401 ? UsableSecrets(state_->for_request) : UsableSecrets())
        if (usable->secret->source && state_->used.has(*usable)) usable->secret->source->note_refused(*usable->secret);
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
