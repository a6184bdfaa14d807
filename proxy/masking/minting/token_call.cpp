#include "proxy/masking/minting/token_call.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "base/base64.hpp"
#include "base/credentials/credentials.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "proxy/masking/matching/encoding.hpp"
#include "proxy/masking/reply/content_codings.hpp"
#include "proxy/masking/request/agent_identity.hpp"
#include "proxy/masking/request/credentials.hpp"

namespace postern::masking {
namespace {

constexpr auto minting_aws_services =
    std::to_array<std::string_view>({"sts", "iam", "ecr", "ecr-public", "codeartifact"});

// Parts of the names of their actions, in lower case.
constexpr auto minting_aws_actions = std::to_array<std::string_view>(
    {"assumerole", "assumeroot", "getsessiontoken", "getfederationtoken", "getwebidentitytoken",
     "getdelegatedaccesstoken", "getservicebearertoken", "createaccesskey", "createservicespecificcredential",
     "resetservicespecificcredential", "getauthorizationtoken", "/authorization-token"});

const UsableSecret* grant_in(std::string_view text, UsableSecrets grants) {
    const auto found = find_placeholder(text, grants);
    return found && found->length == text.size() ? found->secret : nullptr;
}

// RFC 6749, 2.3.1 has the client escape its secret inside Basic, and not all do. The secret goes as the client would
// have sent it.
const UsableSecret* swap_authorization(http::RequestHead& head, UsableSecrets grants) {
    const std::string value(head.fields.find("authorization").value_or(""));
    const auto login = basic_login(value);
    const std::string_view text = login ? *login : value;
    const auto plain = find_placeholder(text, grants);
    const auto found = plain ? plain : find_escaped_placeholder(text, grants);
    if (!found) return nullptr;
    const auto real = std::string(text).replace(
        found->at, found->length,
        plain ? std::string(found->secret->value()) : percent_encoded(found->secret->value()));
    head.fields.remove("authorization");
    head.fields.add("Authorization", login ? "Basic " + base64_encode(real) : real);
    return found->secret;
}

bool is_from_file(const UsableSecret& secret) {
    return std::holds_alternative<policy::FromMaskedFile>(secret.spec().from);
}

TokenCall task_call(http::RequestHead head, const UsableSecret& identity, UsedSecrets& used) {
    if (head.target.find('/' + identity.secret->group + '/') >= head.target.find('?'))
        throw Error("it is for another agent identity");
    used.add(identity);
    head.fields.remove("content-encoding");
    return {identity.secret->spec, Issuer::agent_identity, std::move(head), task_registration(identity)};
}

}  // namespace

void swap_app_jwt(http::RequestHead& head, const policy::Destination& destination, UsableSecrets secrets,
                  UsedSecrets& used) {
    for (const UsableSecret* const& usable : secrets) {
        const auto& url = usable->spec().token_url;
        if (usable->secret->role != SecretRole::grant || head.method != "GET" || !url ||
            !url->hosts.matches(destination) || url->text.find("/app/installations/") == std::string::npos)
            continue;
        const auto path = path_of_target(head.target);
        if (path.ends_with("/app") || path.ends_with("/installation") ||
            path.find("/app/installations") != std::string_view::npos) {
            if (swap_authorization(head, {&usable, 1})) used.add(*usable);
        }
    }
}

TokenCall oauth_call(http::RequestHead head, std::string_view body, UsableSecrets secrets, UsedSecrets& used) {
    if (secrets.front()->secret->role == SecretRole::agent_key)
        return task_call(std::move(head), *secrets.front(), used);
    std::vector<const UsableSecret*> grants;
    std::ranges::copy_if(secrets, std::back_inserter(grants),
                         [](const UsableSecret* usable) { return usable->secret->role == SecretRole::grant; });
    TokenForm form(body);
    const UsableSecret* const refresh = grant_in(form.find("refresh_token").value_or(""), grants);
    const UsableSecret* asker = swap_authorization(head, grants);
    if (asker) used.add(*asker);
    for (auto& field : form.fields()) {
        const bool takes_grant = is_credential_name(field.name) || field.name.ends_with("assertion");
        const UsableSecret* const grant = takes_grant && field.is_text ? grant_in(field.value, grants) : nullptr;
        if (!grant) continue;
        field.value = grant->value();
        used.add(*grant);
        asker = grant;
    }
    if (refresh) asker = refresh;
    if (!asker || (form.find("refresh_token") && !refresh))
        throw Error("it asks for tokens with something other than a placeholder of this run");
    const bool is_renewal = refresh && is_from_file(*refresh) && !refresh->secret->is_minted;
    if (refresh && (form.find("grant_type") != "refresh_token" || head.method != "POST"))
        throw Error("a refresh token goes only in a POST with grant_type=refresh_token");

    TokenCall call{asker->secret->spec, Issuer::oauth, std::move(head), body.empty() ? "" : form.text()};
    if (!body.empty()) {
        call.head.fields.remove("content-type");
        call.head.fields.remove("content-encoding");
        call.head.fields.add("Content-Type", form.content_type());
    }
    if (is_renewal) {
        // Some servers let the query or a login override the body.
        call.head.target = std::string(path_of_target(call.head.target));
        call.renewal = {refresh->secret->group, std::move(form)};
    }
    return call;
}

bool may_return_aws_credentials(std::string_view service) {
    return std::ranges::count(minting_aws_services, service) > 0;
}

bool returns_aws_credentials(const http::RequestHead& head, std::string_view body) {
    // The action of a compressed request cannot be seen.
    if (head.fields.find("content-encoding")) return true;
    const auto names = [](const std::string& text) {
        return std::ranges::any_of(minting_aws_actions,
                                   [&](auto name) { return text.find(name) != std::string::npos; });
    };
    // Pair by pair, as one broken escape leaves a whole text undecoded.
    const auto has_action = [&](std::string_view pairs) {
        return std::ranges::any_of(split_list(pairs, '&'),
                                   [&](auto pair) { return names(lowered(form_decoded(pair))); });
    };
    return has_action(head.target) || has_action(body) || names(lowered(joined_values(head.fields, "x-amz-target")));
}

}  // namespace postern::masking
