#pragma once

#include <string_view>

// The audit log is JSON Lines. Every line starts with these, in this order:
//
//     time      RFC 3339 in UTC, to the millisecond: "2027-01-02T08:10:11.123Z"
//     run       16 random hex digits for each `run` or `serve`
//     event     one of the names below
//     subject   only on a gateway: whom the grant was made for
//
// A line about traffic adds `decision` ("allow" or "block"), `host` and `port` (both absent if a request was too
// malformed to name them) and, where known, `rule`, `source`, `method`, `path`, `status`, `secrets` (a list of names),
// `bytes_up` and `bytes_down`. Each tunnel or request ends in exactly one line: request, tunnel, failure or block.
// With `count`, such a line stands for that many. Contacts, blocks, approvals and files may have `process`: {command,
// cwd, parents}.
// Readers skip events and keys that they do not know.
namespace postern::audit::audit_event {

constexpr std::string_view start = "start";        // version, command (a list), cwd, policy (a list), parent
constexpr std::string_view fence = "fence";        // fence: what was applied, just before the command starts
constexpr std::string_view contact = "contact";    // traffic: written before the first byte goes to a host
constexpr std::string_view request = "request";    // traffic: one HTTP exchange
constexpr std::string_view tunnel = "tunnel";      // traffic: one connection that was not looked into
constexpr std::string_view failure = "failure";    // traffic: allowed, but it failed; cause
constexpr std::string_view block = "block";        // traffic: reason, fix, foreseen (only if true)
constexpr std::string_view approval = "approval";  // hosts, write (lists), unconfined, approved, answer, by, note
constexpr std::string_view file = "file";          // path, access, setting, fix; credential, routine (only if true)
constexpr std::string_view held = "held";          // file
constexpr std::string_view grant = "grant";        // grant (its id), key, expires, allow, granted_secrets (lists)
constexpr std::string_view reload = "reload";      // version, policy: what a gateway has in force from now on
constexpr std::string_view end = "end";            // exit_code, command_exit_code (absent if it never ran), error

}  // namespace postern::audit::audit_event

namespace postern::audit {

constexpr int audit_format_version = 1;

}  // namespace postern::audit
