#pragma once

#include <cstdint>
#include <memory>

#include "policy/repos/repo_judge.hpp"
#include "proxy/http/body_filter.hpp"
#include "proxy/http/message.hpp"

// Git LFS sends a file to a signed URL, with a credential, that the host gives out for it. Neither says whose
// repository it is for, and malware could bring its own. So each URL in the reply to an allowed request gets a ticket:
// a parameter that proves that it came from there. No state is kept, so any replica of a gateway can check one.
namespace postern::proxy {

// For the reply to a batch request. Keeps the reference.
std::unique_ptr<http::BodyFilter> issue_lfs_tickets(const policy::RepoJudge& judge, policy::LfsBatch batch);

enum class LfsTicket : std::uint8_t { none, for_url, for_url_and_login };

// Takes a good ticket out of the request's target.
LfsTicket redeem_lfs_ticket(const policy::RepoJudge& judge, const policy::Destination& destination,
                            http::RequestHead& head);

}  // namespace postern::proxy
