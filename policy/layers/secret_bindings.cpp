#include "policy/layers/secret_bindings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"

namespace postern {
namespace {

template <typename Lower, typename Higher>
void refuse_widening(const Lower& lower, const Higher& higher) {
    for (const auto& host : higher.hosts) {
        if (std::ranges::any_of(lower.hosts, [&](const HostPattern& bound) { return bound.covers(host); })) continue;
        throw Error(
            printable(fmt::format("{}: {} cannot go to {}, since {} binds {} to other hosts", higher.source,
                                  higher.name, host.text(Purpose::secret), lower.source,
                                  lower.name == higher.name ? "it" : "the same value, as " + lower.name + ',')));
    }
}

// `higher`, with what it leaves open taken from `lower`.
SecretDraft over(SecretDraft higher, const SecretDraft& lower) {
    if (higher.hosts.empty()) {
        higher.hosts = lower.hosts;
        higher.source = lower.source;
    }
    if (!higher.from) higher.from = lower.from;
    if (higher.places.empty()) higher.places = lower.places;
    if (!higher.exclusive) higher.exclusive = lower.exclusive;
    if (!higher.sign) higher.sign = lower.sign;
    if (!higher.refresh) higher.refresh = lower.refresh;
    return higher;
}

bool variable_is_set(const std::string& name) {
    const char* value = std::getenv(name.c_str());
    return value && *value;
}

SecretDraft over_token(SecretDraft draft, SecretDraft token) {
    // The tool's own login stands in for a missing variable, and only for the tool's own hosts.
    if (!draft.hosts.empty() || variable_is_set(draft.name)) token.from.reset();
    return over(std::move(draft), token);
}

bool is_to_be_had(const SecretDraft& token) {
    const auto* masked = token.from ? std::get_if<FromMaskedFile>(&*token.from) : nullptr;
    std::error_code ignored;
    return masked ? std::filesystem::is_regular_file(masked->path, ignored) : variable_is_set(token.name);
}

SecretSpec spec_of(const SecretDraft& draft) {
    if (draft.hosts.empty()) {
        throw Error(
            printable(fmt::format("{0}: nothing says where the secret {1} may go: name its hosts, as in --secret "
                                  "{1}=api.example.com, or use a preset that knows it",
                                  draft.source, draft.name)));
    }
    return {.name = draft.name,
            .from = draft.from.value_or(FromVariable{draft.name}),
            .hosts = draft.hosts,
            .places = draft.places,
            .exclusive = draft.exclusive.value_or(false),
            .sign = draft.sign.value_or(Signing::none),
            .refresh = draft.refresh,
            .optional = draft.automatic,
            .source = draft.source};
}

}  // namespace

void SecretBindings::add(const Layer& layer) {
    ++layers_;
    std::ranges::copy(layer.tokens, std::back_inserter(tokens_));
    for (const auto& draft : layer.secrets) {
        for (const auto& earlier : earlier_) {
            if (earlier.draft.name == draft.name && !earlier.draft.hosts.empty()) refuse_widening(earlier.draft, draft);
        }
        const auto lower =
            std::ranges::find_if(bound_, [&](const Bound& other) { return other.draft.name == draft.name; });
        if (lower == bound_.end()) {
            bound_.push_back({draft, layers_});
            continue;
        }
        if (!lower->draft.hosts.empty()) refuse_widening(lower->draft, draft);
        // The first origin would be left unbound, for a third name to take anywhere.
        if (draft.from && *draft.from != lower->draft.from.value_or(FromVariable{draft.name})) {
            earlier_.push_back(*lower);
        }
        lower->draft = over(draft, lower->draft);
    }
}

void SecretBindings::close_file() {
    for (const auto& token : tokens_) {
        const auto named =
            std::ranges::find_if(bound_, [&](const Bound& other) { return other.draft.name == token.name; });
        if (named != bound_.end() && named->draft.hosts.empty()) {
            earlier_.push_back({over_token(named->draft, token), layers_});
        } else if (named == bound_.end() && token.automatic && is_to_be_had(token)) {
            earlier_.push_back({token, layers_});
        }
    }
}

std::vector<SecretSpec> SecretBindings::finish(bool automatic, const SourcedList<std::string>& passed) const {
    std::vector<SecretSpec> secrets;
    for (const auto& [draft, layer] : bound_) {
        const auto token = std::ranges::find(tokens_, draft.name, &SecretDraft::name);
        secrets.push_back(spec_of(token == tokens_.end() ? draft : over_token(draft, *token)));
    }
    refuse_widening_under_another_name(secrets);
    for (const auto& token : tokens_) {
        if (!automatic || !token.automatic || !is_to_be_had(token)) continue;
        auto spec = spec_of(token);
        const auto is_same = [&](const SecretSpec& other) {
            return other.name == spec.name || other.from == spec.from;
        };
        const bool is_passed = std::ranges::count(passed, token.name, &Sourced<std::string>::value) > 0;
        if (!is_passed && std::ranges::none_of(secrets, is_same)) secrets.push_back(std::move(spec));
    }
    return secrets;
}

void SecretBindings::refuse_widening_under_another_name(const std::vector<SecretSpec>& secrets) const {
    for (std::size_t higher = 0; higher < secrets.size(); ++higher) {
        for (std::size_t lower = 0; lower < higher; ++lower) {
            if (bound_[lower].layer < bound_[higher].layer && secrets[lower].from == secrets[higher].from) {
                refuse_widening(secrets[lower], secrets[higher]);
            }
        }
        for (const auto& [draft, layer] : earlier_) {
            const bool same_origin = draft.from.value_or(FromVariable{draft.name}) == secrets[higher].from;
            if (same_origin && layer < bound_[higher].layer && !draft.hosts.empty())
                refuse_widening(draft, secrets[higher]);
        }
    }
}

}  // namespace postern
