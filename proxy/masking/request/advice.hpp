#pragma once

#include <memory>
#include <optional>
#include <string>

#include "proxy/http/body_filter.hpp"
#include "proxy/masking/request/head_swap.hpp"
#include "proxy/masking/vault/vault.hpp"

namespace postern::masking {

// What is kept of a request that may have left with a placeholder in it. It is looked at only after a 401 or 403.
struct SentRequest {
    http::Fields fields;
    std::string method;
    std::string target;
    std::string body_start;
};

// Passes a body on as it is, and keeps its start.
std::unique_ptr<http::BodyFilter> keep_body_start(std::shared_ptr<SentRequest> request);

// Why the placeholder of `secret` was not swapped, and the fix. No result if the request does not hold it.
std::optional<std::string> explain_unswapped(const SentRequest& request, const UsableSecret& secret,
                                             const policy::Destination& destination, Transport transport);

}  // namespace postern::masking
