#pragma once

#include <span>
#include <string>

#include "audit/audit_log.hpp"
#include "audit/outcome.hpp"
#include "cli/run/site.hpp"

// The lines of the audit log that are about the run and not its traffic.
namespace postern {

// These throw Error if the log cannot be written.
std::shared_ptr<AuditFile> open_run_log(const AuditPolicy& audit, const Site& site, const WritablePlaces& places);
void log_start(AuditLog& log, std::span<const std::string> command, const Site& site, const Policy& policy);
void log_reload(AuditLog& log, const Policy& policy);
void log_fence(AuditLog& log, std::string_view fence);
void log_end(AuditLog& log, const Outcome& outcome);

}  // namespace postern
