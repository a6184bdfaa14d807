#pragma once

#include <memory>
#include <optional>
#include <string>

#include "proxy/masking/minting/token_form.hpp"
#include "proxy/masking/minting/token_reply.hpp"
#include "proxy/masking/request/head_swap.hpp"

namespace postern::masking {

// A request whose reply has tokens in it, with its real values in place. Its reply must be read whole, and its tokens
// added to the keyring, before the client gets any of it.
struct TokenCall {
    std::shared_ptr<const policy::SecretSpec> spec;
    Issuer issuer = Issuer::oauth;
    http::RequestHead head;
    std::string body;

    // If it spends the refresh token of a login file.
    struct Renewal {
        std::string group;  // see Secret
        TokenForm form;
    };
    std::optional<Renewal> renewal;
};

// For a request to the token URL of `secrets`. Throws Error, with the reason to block it, unless it asks with one of
// their placeholders: with another party's grant, the command could get that party's login saved as the user's.
TokenCall oauth_call(http::RequestHead head, std::string_view body, UsableSecrets secrets, UsedSecrets& used);

// A GitHub App reads its own record and its installations with its JWT, which otherwise goes only to the token URL.
void swap_app_jwt(http::RequestHead& head, const policy::Destination& destination, UsableSecrets secrets,
                  UsedSecrets& used);

// Whether a request to this AWS service may return credentials, and whether it does.
bool may_return_aws_credentials(std::string_view service);
bool returns_aws_credentials(const http::RequestHead& head, std::string_view body);

}  // namespace postern::masking
