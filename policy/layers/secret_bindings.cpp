#include "policy/layers/secret_bindings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"
#include "base/text.hpp"

namespace postern::policy {
namespace {

bool is_among_hosts(const Rule& rule, const std::vector<Rule>& rules) {
    return std::ranges::any_of(rules, [&](const Rule& bound) { return bound.covers(rule); });
}

const std::vector<Rule>& rules_of(const SecretDraft& draft) {
    return draft.hosts;
}

const std::vector<Rule>& rules_of(const SecretSpec& spec) {
    return spec.rules;
}

SecretOrigin origin_of(const SecretDraft& draft) {
    return draft.from.value_or(FromVariable{draft.name});
}

bool share_a_file(const SecretOrigin& one, const SecretOrigin& other) {
    const auto file = file_of(one);
    std::error_code ignored;
    return !file.empty() && (file == file_of(other) || std::filesystem::equivalent(file, file_of(other), ignored));
}

bool is_same_secret(const SecretDraft& draft, const std::string& name, const SecretOrigin& from) {
    const auto origin = origin_of(draft);
    return draft.name == name || origin == from || share_a_file(origin, from);
}

template <typename Lower, typename Higher>
void refuse_widening(const Lower& lower, const Higher& higher) {
    auto rules = rules_of(higher);
    if (higher.token_url && !(lower.token_url && lower.token_url->covers(*higher.token_url)))
        rules.push_back(*higher.token_url);
    for (const auto& host : rules) {
        if (is_among_hosts(host, rules_of(lower))) continue;
        throw Error(printable(fmt::format(
            "{}: {} cannot go to {}, since {} binds {} to other hosts", higher.source, higher.name, host.text,
            lower.source, lower.name == higher.name ? "it" : "the same value, as " + lower.name + ',')));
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
    if (!higher.token_url) higher.token_url = lower.token_url;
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

// A secret with no hosts takes a preset's, and a guess between two could send it to the wrong one.
void refuse_ambiguous(const SecretDraft& draft, const std::vector<SecretDraft>& tokens) {
    const auto first = std::ranges::find(tokens, draft.name, &SecretDraft::name);
    if (!draft.hosts.empty() || first == tokens.end() || first->hosts.empty()) return;
    const auto is_firsts = [&](const Rule& host) { return is_among_hosts(host, first->hosts); };
    for (const auto& other : tokens) {
        if (other.name != draft.name || other.hosts.empty() || std::ranges::any_of(other.hosts, is_firsts)) continue;
        throw Error(printable(
            fmt::format("{0}: one preset sends {1} to {2} and another to {3}: name its host, as in --secret {1}={3}",
                        draft.source, draft.name, first->hosts.front().text, other.hosts.front().text)));
    }
}

bool is_to_be_had(const SecretDraft& token) {
    const auto* masked = token.from ? std::get_if<FromMaskedFile>(&*token.from) : nullptr;
    std::error_code ignored;
    return masked ? std::filesystem::is_regular_file(masked->path, ignored) : variable_is_set(token.name);
}

// AWS's secret key is never sent, so signing is the only use that it has.
Signing implied_signing(const SecretDraft& draft) {
    const bool is_elsewhere = !draft.from && !variable_is_set(draft.name);  // in .env or in a profile
    const bool is_aws = draft.name == "AWS_SECRET_ACCESS_KEY" && (variable_is_set("AWS_ACCESS_KEY_ID") || is_elsewhere);
    return is_aws && draft.places.empty() ? Signing::aws_sigv4 : Signing::none;
}

SecretSpec spec_of(const SecretDraft& draft) {
    if (draft.hosts.empty()) {
        throw Error(
            printable(fmt::format("{0}: nothing says where the secret {1} may go: name its hosts, as in --secret "
                                  "{1}=api.example.com, or use a preset that knows it",
                                  draft.source, draft.name)));
    }
    std::vector<HostPattern> hosts;
    std::ranges::transform(draft.hosts, std::back_inserter(hosts), &Rule::hosts);
    if (draft.token_url) hosts.push_back(draft.token_url->hosts);
    return {.name = draft.name,
            .from = origin_of(draft),
            .hosts = std::move(hosts),
            .places = draft.places,
            .exclusive = draft.exclusive.value_or(false),
            .sign = draft.sign.value_or(implied_signing(draft)),
            .refresh = draft.refresh,
            .optional = draft.automatic,
            .source = draft.source,
            .rules = draft.hosts,
            .token_url = draft.token_url};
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
        if (draft.from && *draft.from != origin_of(lower->draft)) {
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
            if (named->layer > closed_layers_) refuse_ambiguous(named->draft, tokens_);
            earlier_.push_back({over_token(named->draft, token), layers_});
        } else if (named == bound_.end() && token.automatic && is_to_be_had(token)) {
            earlier_.push_back({token, layers_});
        }
    }
    close_reserved();
    closed_layers_ = layers_;
}

void SecretBindings::reserve(const SecretDraft& draft, const std::vector<SecretDraft>& tokens) {
    auto known = tokens_;
    known.insert(known.end(), tokens.begin(), tokens.end());
    const auto token = std::ranges::find(known, draft.name, &SecretDraft::name);
    newly_reserved_.push_back(token == known.end() ? draft : over_token(draft, *token));
    newly_reserved_.back().source = draft.source;
}

// One file may send a secret to different hosts for different commands.
void SecretBindings::close_reserved() {
    if (newly_reserved_.empty()) return;
    auto known = newly_reserved_;
    for (const auto* list : {&bound_, &earlier_}) {
        for (const auto& bound : *list) known.push_back(bound.draft);
    }
    for (auto& draft : newly_reserved_) {
        const auto origin = origin_of(draft);
        for (const auto& other : known) {
            if (is_same_secret(other, draft.name, origin))
                std::ranges::copy(other.hosts, std::back_inserter(draft.hosts));
        }
        reserved_.push_back(std::move(draft));
    }
    newly_reserved_.clear();
}

SourcedList<SecretOrigin> SecretBindings::withheld(const std::vector<SecretSpec>& in_force) const {
    SourcedList<SecretOrigin> origins;
    for (const auto& draft : reserved_) {
        auto origin = origin_of(draft);
        if (std::ranges::count(in_force, origin, &SecretSpec::from) == 0)
            origins.push_back({std::move(origin), draft.source});
    }
    return origins;
}

bool SecretBindings::widens_reserved(const SecretSpec& secret) const {
    return std::ranges::any_of(reserved_, [&](const SecretDraft& draft) {
        const auto is_bound = [&](const Rule& host) { return is_among_hosts(host, draft.hosts); };
        return !draft.hosts.empty() && is_same_secret(draft, secret.name, secret.from) &&
               !std::ranges::all_of(secret.rules, is_bound);
    });
}

void SecretBindings::refuse_exposing_reserved(const std::vector<SecretSpec>& secrets) const {
    const auto origins = withheld(secrets);
    for (const auto& secret : secrets) {
        for (const auto& draft : reserved_) {
            if (!draft.hosts.empty() && is_same_secret(draft, secret.name, secret.from)) refuse_widening(draft, secret);
        }
        if (!std::holds_alternative<FromMaskedFile>(secret.from)) continue;
        for (const auto& [origin, source] : origins) {
            if (!share_a_file(origin, secret.from)) continue;
            throw Error(
                printable(fmt::format("{}: the masked copy of {} would show the secret that {} keeps for another "
                                      "command: mask that one here too, or move it to a file of its own",
                                      secret.source, file_of(origin).native(), source)));
        }
    }
}

void SecretBindings::drop_unbound(const std::vector<SecretSpec>& agents) {
    std::erase_if(bound_, [&](const Bound& bound) {
        const auto& name = bound.draft.name;
        return bound.draft.hosts.empty() && std::ranges::count(tokens_, name, &SecretDraft::name) == 0 &&
               std::ranges::count(agents, name, &SecretSpec::name) > 0;
    });
}

std::vector<std::string> SecretBindings::names() const {
    std::vector<std::string> names;
    std::ranges::transform(tokens_, std::back_inserter(names), &SecretDraft::name);
    for (const auto& bound : bound_) names.push_back(bound.draft.name);
    return names;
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
        if (!is_passed && !widens_reserved(spec) && std::ranges::none_of(secrets, is_same))
            secrets.push_back(std::move(spec));
    }
    refuse_exposing_reserved(secrets);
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
            const bool same_origin = origin_of(draft) == secrets[higher].from;
            if (same_origin && layer < bound_[higher].layer && !draft.hosts.empty())
                refuse_widening(draft, secrets[higher]);
        }
    }
}

}  // namespace postern::policy
