#pragma once

#include <chrono>
#include <cstddef>

// Every limit that postern sets. docs/limits.md lists those that a user can meet.
namespace postern::limits {

// ---- Traffic ----

inline constexpr std::size_t head_bytes = 128UL * 1024;  // of a request or reply head, and of trailers
inline constexpr std::size_t head_fields = 1000;
inline constexpr std::size_t interim_replies = 100;  // 1xx replies to one request
inline constexpr std::size_t client_hello_bytes = 64UL * 1024;
inline constexpr std::size_t client_hello_reads = 4096;      // each parses the hello anew
inline constexpr std::size_t connections = 16384;            // from clients, on one event loop
inline constexpr std::size_t unadmitted_connections = 1024;  // of those, the ones that have shown no grant yet
inline constexpr std::size_t http2_streams = 256;            // at once, on one connection
inline constexpr std::size_t http2_first_window = 256UL * 1024;
inline constexpr std::size_t http2_largest_window = 8UL << 20U;
inline constexpr std::size_t http2_spare_window = 16UL << 20U;     // what all the windows of a connection may grow by
inline constexpr std::size_t http2_discarded_bytes = 16UL << 20U;  // of an upload that has been answered
inline constexpr std::size_t http2_unsent_frames = 8192;
inline constexpr std::size_t idle_origin_connections = 512;  // on one event loop
inline constexpr std::size_t replayable_body_bytes = 64UL * 1024;
inline constexpr std::size_t refused_stream_body_bytes = 2UL << 20U;  // above the windows that origins start with
inline constexpr std::size_t stand_in_names = 65536;
inline constexpr std::size_t parallel_lookups = 256;
inline constexpr std::size_t cached_lookups = 4096;
inline constexpr std::chrono::seconds handshake_time{30};  // for a client to finish a greeting or a request head
inline constexpr std::chrono::seconds dial_time{30};       // for a lookup, a connection and its handshakes
inline constexpr std::chrono::minutes idle_client_time{15};
inline constexpr std::chrono::seconds idle_client_time_in_drain{2};
inline constexpr std::chrono::seconds idle_origin_time{30};
inline constexpr std::chrono::minutes silent_origin_time{60};  // with a request open
inline constexpr std::chrono::minutes half_closed_time{15};    // of silence, after a client has ended its side
inline constexpr std::chrono::seconds linger_time{10};         // for last bytes to leave
inline constexpr std::chrono::seconds last_dial_time{2};       // after the command's end, for bytes that it left behind
inline constexpr std::chrono::seconds first_request_time{5};   // where a terminated client may not be speaking HTTP
inline constexpr std::chrono::seconds lookup_cache_time{10};
inline constexpr std::chrono::seconds lookup_time_behind_proxy{2};  // after which the name is left to the proxy

// ---- Policy files ----

// One policy file. A list of 100,000 rules takes about 3 MiB.
inline constexpr std::size_t policy_bytes = std::size_t{32} << 20;
inline constexpr std::size_t policy_values = 2'000'000;
// One line, or one [list] or {map} over many lines. The parser needs up to a hundred times this in memory.
inline constexpr std::size_t policy_line_bytes = std::size_t{4} << 20;
// Lists and maps inside one another. The deepest real policy needs 7.
inline constexpr std::size_t policy_nesting = 16;
// What YAML anchors and aliases may copy in one file, in bytes of memory.
inline constexpr std::size_t policy_alias_bytes = std::size_t{16} << 20;
// One rule, path or other single value.
inline constexpr std::size_t policy_value_bytes = 4096;
// Secrets in one policy file.
inline constexpr std::size_t policy_secrets = 1000;

// ---- Secrets and masking ----

// A shorter value, not counting its well-known prefix, would turn up in replies by chance.
inline constexpr std::size_t shortest_secret = 8;
inline constexpr std::size_t longest_secret = std::size_t{16} * 1024;
// A file that a secret comes from, and the values that one `mask_file` pattern may find in it.
inline constexpr std::size_t secret_file_bytes = std::size_t{1024} * 1024;
inline constexpr std::size_t secrets_in_one_file = 256;
// Long enough to unlock a password manager.
inline constexpr std::chrono::seconds secret_command_time{120};
// A refresh that failed is tried again after this long, if `refresh:` is longer.
inline constexpr std::chrono::seconds secret_refresh_retry{30};
// Values of one secret that stay masked as it is refreshed: the first, and the latest ones.
inline constexpr std::size_t values_of_one_secret = 16;
// The most that a filter takes in at one step.
inline constexpr std::size_t mask_piece_bytes = std::size_t{64} * 1024;
// Compressed and decoded bytes that one reply may hold while it waits for the end of a block. zlib's largest block
// decodes to 8.1 MiB.
inline constexpr std::size_t compressed_hold_bytes = std::size_t{10} * 1024 * 1024;
// 8 MiB, the most that RFC 9659 lets a zstd content encoding use. Brotli's format stops at 16 MiB.
inline constexpr int zstd_window_log = 23;
// One compressed gRPC message. gRPC's own default is 4 MiB.
inline constexpr std::size_t compressed_message_bytes = std::size_t{32} * 1024 * 1024;
// A request body up to this size keeps a Content-Length when a swap changes its size. Larger ones are sent chunked.
inline constexpr std::size_t swapped_body_gather_bytes = std::size_t{1024} * 1024;
// A request body that must be hashed for AWS because its client did not send the hash.
inline constexpr std::size_t signed_body_bytes = std::size_t{64} * 1024 * 1024;
// The start of a request body that is searched for a placeholder, to explain a 401.
inline constexpr std::size_t advice_body_bytes = 4096;

// ---- Certificates ----

// Leaves that one authority keeps. The one unused for longest goes first, and is made again when needed.
inline constexpr std::size_t cached_leaves = 1024;
// Certificates are dated back this far, for clients whose clock is behind.
inline constexpr std::chrono::days certificate_backdating{7};
inline constexpr std::chrono::days authority_lifetime{3650};
inline constexpr std::chrono::days leaf_lifetime{90};
inline constexpr std::chrono::days leaf_renewal_age{30};
// A bundle or key store. A system's is about 220 KiB.
inline constexpr std::size_t trust_file_bytes = 32U << 20U;

// ---- The fence ----

// Bytes that a reviewer or a secret's command may print, on each of stdout and stderr.
inline constexpr std::size_t outside_program_output = std::size_t{1} << 20;
// Bytes in a git configuration file, or in a settings file that is copied without its tokens.
inline constexpr std::size_t settings_file = std::size_t{4} << 20;
// Folders under .git/modules and .git/worktrees, and configuration files that git includes.
inline constexpr std::size_t git_entries = 4096;
// Symbolic links in one path, as in the kernel.
inline constexpr std::size_t links_in_path = 40;

// ---- Approvals ----

// Silence for this long is a no, unless --answer-within says otherwise.
inline constexpr std::chrono::seconds reviewer_timeout{30};
inline constexpr std::chrono::seconds person_timeout{120};
// Hosts that may wait for an answer at once, and hosts asked about in one run. Further ones are refused unasked.
inline constexpr std::size_t waiting_questions = 64;
inline constexpr std::size_t questions_in_a_run = 1000;
// Connections that may join one open question, counting those that have given up since.
inline constexpr std::size_t connections_on_a_question = 10000;
// A longer command is cut short in a question to a person. A reviewer gets all of it.
inline constexpr std::size_t question_command_bytes = 2000;
// Of what a reviewer prints, this much is passed on as its reason.
inline constexpr std::size_t reviewer_reason_bytes = 500;
// How often a posted question looks for its answer, and `postern approve` for questions.
inline constexpr std::chrono::milliseconds board_interval{50};

// ---- The log and the report ----

// Lines wait in memory until there are this many bytes of them, or for this long.
inline constexpr std::size_t audit_batch_bytes = std::size_t{64} * 1024;
inline constexpr std::chrono::milliseconds audit_batch_delay{100};
// A longer path or cause is cut short in the log.
inline constexpr std::size_t audit_text_bytes = 2048;
// Values of one policy key in a run's first line. The rest are counted.
inline constexpr std::size_t audit_policy_values = 200;
// Destinations remembered as being on record. Past this they are forgotten, and recorded again when next used.
inline constexpr std::size_t audit_remembered_hosts = 4096;
// Hosts in each list of a report. Further ones are only counted; the log still has them all.
inline constexpr std::size_t report_hosts = 10000;
// Hosts of each kind that are named on stderr.
inline constexpr std::size_t hosts_named_on_stderr = 200;

// ---- Reading the log ----

// A run's first line holds its command, and Linux allows that 2 MiB, before escaping.
inline constexpr std::size_t audit_line_bytes = 16U << 20U;
// Rows of each table of `postern audit`. Further hosts and subjects share one row; of runs, the older half goes.
inline constexpr std::size_t summary_rows = 20000;
// Names in one list of a row, such as a run's hosts, and the bytes kept of a name or a command.
inline constexpr std::size_t summary_names = 32;
inline constexpr std::size_t summary_name_bytes = 300;
inline constexpr std::size_t summary_command_bytes = 1000;
inline constexpr std::size_t timeline_bars = 120;
// Rows of each table of the HTML page.
inline constexpr std::size_t page_rows = 1000;

// ---- The gateway ----

// A grant travels in a request's head, in base64 once more. This leaves room for some 200 rules.
inline constexpr std::size_t grant_bytes = 8192;
inline constexpr std::size_t grant_subject_bytes = 256;
inline constexpr std::chrono::days grant_lifetime{366};
// How far an issuer's clock may be ahead of a gateway's. The end of a grant has no such leeway.
inline constexpr std::chrono::seconds grant_clock_skew{60};
inline constexpr std::size_t key_file_bytes = 16384;
// Grants whose state one loop keeps although they have no connection open, and for how long.
inline constexpr std::size_t idle_grants = 4096;
inline constexpr std::chrono::seconds idle_grant_time{60};
// The admin port serves probes and a scraper. Past this many connections, the oldest is closed.
inline constexpr std::size_t admin_connections = 64;
inline constexpr std::size_t admin_request_bytes = 8192;
inline constexpr std::chrono::seconds admin_request_time{5};
// A worker's first question to a gateway.
inline constexpr std::chrono::seconds gateway_answer_time{10};
inline constexpr std::size_t gateway_answer_bytes = 1U << 20U;

}  // namespace postern::limits
