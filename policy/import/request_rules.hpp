#pragma once

#include <cstdint>

#include "policy/import/draft.hpp"
#include "policy/import/json_setting.hpp"

namespace postern::policy {

// sandbox-runtime's network.allowRead, denyWrite and their like. A read is a GET or a HEAD, and a write is the rest.
enum class RequestList : std::uint8_t { allow_reads, allow_all, deny_writes, deny_all };

void import_request_rules(const JsonSetting& list, RequestList kind, ImportDraft& draft);

}  // namespace postern::policy
