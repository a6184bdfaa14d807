#pragma once

#include <span>
#include <string>

#include "audit/audit_log.hpp"
#include "audit/outcome.hpp"
#include "policy/site.hpp"

// The lines of the audit log that are about the run and not its traffic.
namespace postern::audit {

// These throw Error if the log cannot be written.
std::shared_ptr<AuditFile> open_run_log(const policy::AuditPolicy& audit, const policy::Site& site,
                                        const WritablePlaces& places);
void log_start(AuditLog& log, std::span<const std::string> command, const policy::Site& site,
               const policy::Policy& policy, std::string_view parent = {});  // the id of the run that started this one
void log_reload(AuditLog& log, const policy::Policy& policy);
void log_fence(AuditLog& log, std::string_view fence);
void log_end(AuditLog& log, const Outcome& outcome);

// `routine`: programs try this file unasked, and do without.
void log_refused_file(AuditLog& log, const RefusedFile& file, bool routine);

}  // namespace postern::audit
