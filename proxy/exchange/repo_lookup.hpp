#pragma once

#include "policy/repos/repo_judge.hpp"
#include "proxy/origin/origin_pool.hpp"
#include "proxy/route/traffic_record.hpp"

namespace postern::proxy {

// Puts a question to the origin of the request that `asker` records, with that request's credentials: its `head` must
// still hold the placeholders. The question goes on the same client's record. Throws Error.
Task<policy::LookupAnswer> look_up_repo(OriginPool& origins, std::shared_ptr<const Route> route,
                                        const TrafficRecord& asker, const http::RequestHead& head,
                                        const policy::RepoLookup& lookup);

}  // namespace postern::proxy
