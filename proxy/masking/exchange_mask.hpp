#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "policy/verdict.hpp"
#include "proxy/http/body_filter.hpp"
#include "proxy/http/message.hpp"
#include "proxy/masking/vault/vault.hpp"

namespace postern::masking {

struct TokenCall;
struct WholeReply;

struct RequestPlan {
    std::optional<policy::Verdict> refusal;  // the request must not be sent
    std::unique_ptr<http::BodyFilter> body;  // null: the body passes as it is
    std::size_t gather_up_to = 0;  // above 0: hold the head back and give the whole body to complete_request()
};

// Swaps placeholders in one request and masks real values in its reply, whatever the HTTP version.
// Where a filter may change a body's length, the head's content_length is reset.
class ExchangeMask {
public:
    // Neither it nor its filters refer to these arguments afterwards.
    ExchangeMask(Vault& vault, const policy::Destination& destination, Transport transport);

    // Afterwards `head` may hold real values, in its target too: take what the log needs first.
    RequestPlan swap_request(http::RequestHead& head);
    void note_gathered(std::string_view body_so_far);  // spreads the work of complete_request()
    std::optional<policy::Verdict> complete_request(http::RequestHead& head, std::string& body);  // gives a refusal

    // After complete_request(). If it is not null, it must be made in the place of the request.
    const TokenCall* token_call() const;
    void mask_whole_reply(WholeReply& reply);

    // For 1xx and final replies. The filter, null if none is needed, is for the body or for the origin's side of an
    // upgraded connection. Throws Error for a reply that cannot be masked, which the client then gets as a 502.
    std::unique_ptr<http::BodyFilter> mask_reply(http::ResponseHead& head);
    void mask_trailers(http::Fields& trailers);

    std::span<const std::string> swapped_names() const;

    // Why a 401 or 403 may be postern's doing, with the fix.
    std::optional<std::string> advice() const;

private:
    struct State;

    RequestPlan swap_secrets(http::RequestHead& head);
    bool plan_token_request(const http::RequestHead& head);

    std::shared_ptr<State> state_;  // shared with its filters; null if the vault is empty
};

}  // namespace postern::masking
