#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>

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

// ---- Memory, work and faults ----

// All that a process may buffer. One client may have half of it. A gateway takes at most half of its own limit.
inline constexpr std::size_t buffer_memory_bytes = 512UL << 20U;
// What a transfer buffers, and an HTTP/2 stream is promised, while its client is short of memory.
inline constexpr std::size_t short_buffer_bytes = 16UL * 1024;
// For a request to wait until its client has memory again.
inline constexpr std::chrono::seconds memory_wait_time{30};
// For a body that must be read whole: to wait for memory, then to arrive, and to pause on the way.
inline constexpr std::chrono::minutes gather_time{10};
inline constexpr std::chrono::seconds gather_pause_time{60};
// Decoding and masking for one client, before the loop's other clients get their turn.
inline constexpr std::chrono::milliseconds work_slice{2};
// What a filter decodes at one step.
inline constexpr std::size_t decoded_step_bytes = 128UL * 1024;

// How often a connection is looked at while a new request on it has had no sign of life.
inline constexpr std::chrono::milliseconds origin_check_interval{2500};
// If not even TCP answers for this long, such requests fail or are sent again. Earlier ones get the longer time.
inline constexpr std::chrono::seconds unreachable_origin_time{10};
inline constexpr std::chrono::seconds unreachable_origin_time_for_earlier{90};
// Lookups under way on one event loop, abandoned ones included. One client may have half of them.
inline constexpr std::size_t lookup_threads = 2048;

// For a pipe, socket or terminal to take some of the audit log.
inline constexpr std::chrono::seconds audit_write_time{20};
// A gateway whose event loop has stood still for this long is not ready, and then ends.
inline constexpr std::chrono::seconds stalled_loop_time{4};
inline constexpr std::chrono::seconds dead_loop_time{30};
// For a gateway to close its connections and its log, and for a refresh to stop.
inline constexpr std::chrono::seconds gateway_exit_time{10};
inline constexpr std::chrono::seconds refresh_stop_time{1};

// ---- Sockets and names ----

inline constexpr unsigned waiting_calls = 1024;  // blocking connect() calls at once; more wait their turn
inline constexpr std::size_t openings_in_a_turn = 256;
inline constexpr std::chrono::seconds let_in_time{5};  // for a client to finish a handshake that the gate let in
inline constexpr std::chrono::seconds server_hint_interval{1};
inline constexpr std::size_t server_hints = 3;
inline constexpr std::size_t jdks_in_a_folder = 32;

// ---- The home folder ----

inline constexpr std::size_t listed_names = 4096;    // read from one folder to plan the home folder's view
inline constexpr std::size_t pattern_matches = 128;  // for one entry of configs/home.txt
inline constexpr std::size_t openings = 200;         // each of programs, arguments and downloads: every one is a mount

// ---- Filtered settings ----

// A larger file, or one that is nested deeper, is hidden.
inline constexpr std::size_t filtered_file_bytes = std::size_t{1024} * 1024;
inline constexpr std::size_t filtered_file_depth = 64;
// Bytes that one start reads. Files beyond them are hidden.
inline constexpr std::size_t filtered_bytes = std::size_t{16} * 1024 * 1024;

// Files that start-up files source. Further ones stay closed.
inline constexpr std::size_t sourced_files = 128;

// ---- The search for .env files ----

// What every start searches: folders, and entries of those that have changed.
inline constexpr std::size_t env_near_folders = 1000;
inline constexpr std::size_t env_near_entries = 4096;
// The rest is searched too, unless the last such search was less than this many times its own length ago.
inline constexpr int env_search_pause_factor = 1000;
inline constexpr std::chrono::seconds env_search_longest_pause{60};
// Past any of these, the opening line names what was left out.
inline constexpr std::size_t env_all_folders = 200'000;
inline constexpr std::size_t env_all_entries = 5'000'000;
inline constexpr std::size_t env_search_files = 10'000;
inline constexpr std::chrono::seconds env_search_time{5};

// ---- Scripts on PATH ----

// A subfolder of a bin folder that has more entries is taken for an installation.
inline constexpr std::size_t script_subfolder_entries = 64;
inline constexpr std::size_t script_subfolders = 16;

// The search for keys in an agent's hooks, skills and the like.
inline constexpr std::size_t tools_folder_entries = 5000;
inline constexpr std::size_t tools_folder_depth = 8;

// Bytes that one start reads to learn which files have no credentials, and how many answers it keeps.
inline constexpr std::size_t screened_bytes = std::size_t{256} << 20U;
inline constexpr std::size_t screened_files_kept = 1024;

// ---- stderr ----

// A full pipe is enlarged up to this size. Past it, and for a terminal or socket, a message waits this long at most.
inline constexpr int stderr_pipe_bytes = 1 << 20;
inline constexpr std::chrono::seconds stderr_write_time{2};

// ---- git ----

// Keys that one write of a git config file may change.
inline constexpr std::size_t git_changed_keys = 256;
// Of each hook, to see which hook manager it belongs to.
inline constexpr std::size_t hook_start_bytes = 4096;
inline constexpr std::size_t git_index_bytes = std::size_t{1} << 30;
// The user's clones in a workspace that are protected, and a command's that are remembered so as not to be.
inline constexpr std::size_t protected_clones = 100;
inline constexpr std::size_t folders_probed_for_clones = 1000;
inline constexpr std::size_t noted_clones = 1000;

// ---- Telling the user's commits from a command's ----

// Past either, no new commit counts as the user's.
inline constexpr std::size_t git_loose_refs = 4096;
inline constexpr std::size_t git_packed_refs_bytes = std::size_t{64} << 20;
// Commits that are remembered after no branch points at them any more.
inline constexpr std::size_t git_former_tips = 4096;
// Commits that are searched for one version of a file: behind the branches that one run found moved, and in all.
inline constexpr std::size_t git_commits_behind_tips = 2000;
inline constexpr std::size_t git_commits_searched = 20'000;
inline constexpr std::size_t git_object_bytes = std::size_t{16} << 20;
inline constexpr std::chrono::seconds git_object_timeout{10};
inline constexpr std::size_t git_notes_bytes = std::size_t{1} << 20;

// ---- The check at the end of a run ----

// The search for repositories that neither the index nor a system call has led to: names in the folders that the run
// changed, and names at the top of a workspace that it did not change.
inline constexpr std::size_t searched_names = 50'000;
inline constexpr std::size_t searched_unchanged_names = 256;
// Repositories that are noted as they are made.
inline constexpr std::size_t noted_repositories = 65'536;
// Files in one new protected folder, and links followed. A folder with more is held.
inline constexpr std::size_t checked_new_files = 10'000;
inline constexpr std::size_t checked_depth = 32;

// ---- Signing and ssh ----

inline constexpr std::size_t signing_message_bytes = std::size_t{4} << 20;
inline constexpr std::size_t signing_key_name_bytes = 1024;
inline constexpr std::size_t signing_clients = 64;  // one more closes the oldest
// For a passphrase, or a touch of a security key.
inline constexpr std::chrono::seconds signing_time{120};
inline constexpr std::size_t ssh_settings_files = 256;

// ---- The size of the log ----

// Blocks or failures of one host and reason that get a line each. Further ones are counted.
inline constexpr std::size_t audit_repeats_written = 100;
// Counts are written after the first interval, and then at intervals that double up to the longest.
inline constexpr std::chrono::seconds audit_first_count_interval{1};
inline constexpr std::chrono::seconds audit_longest_count_interval{600};
// A host that has been quiet for this long gets a line for each block again.
inline constexpr std::chrono::seconds audit_repeats_forgotten{60};
// Contacts, blocks and failures of one client, in an hour, whose lines have a path and a process.
inline constexpr std::size_t audit_detailed_lines = 1000;
// Once a run has logged this much, all its traffic is counted. The second applies if the day's log is large already.
inline constexpr std::uint64_t audit_run_detail_bytes = 64UL << 20U;
inline constexpr std::uint64_t audit_late_run_detail_bytes = 256UL << 10U;
inline constexpr std::uint64_t audit_large_day_bytes = 256UL << 20U;
// A run that has logged this much, which takes about a million hosts, is stopped.
inline constexpr std::uint64_t audit_run_bytes = 256UL << 20U;
// Above this, the traffic in the oldest logs of the folder is replaced by counts.
inline constexpr std::uint64_t audit_folder_bytes = 1UL << 30U;

// ---- Reading the log ----

// Processes listed under a host or file, and the bytes kept of each with its parents.
inline constexpr std::size_t summary_processes = 4;
inline constexpr std::size_t summary_process_bytes = 600;
// Rows of each table in Markdown. GitHub takes 1 MiB for a step's summary.
inline constexpr std::size_t markdown_rows = 100;

// ---- Processes ----

// What is read of a command line, what is kept of it, and what of its folder and of each parent's.
inline constexpr std::size_t process_read_bytes = 32UL * 1024;
inline constexpr std::size_t process_command_bytes = 1000;
inline constexpr std::size_t process_text_bytes = 300;
inline constexpr std::size_t process_parents = 8;
// Descriptors looked at in search of a socket's owner.
inline constexpr std::size_t process_descriptors_searched = 50000;
// Lookups in a run whose process is noted, in case it is gone when its connection is judged, and for how long.
inline constexpr std::size_t process_lookups = 2000;
inline constexpr std::chrono::seconds process_lookup_time{5};

// ---- Refused files ----

// Files that a run lists, and as many again that hold credentials. Further ones are only counted.
inline constexpr std::size_t refused_files = 1000;
// Of those, the files with one fix. Further ones count as their folder.
inline constexpr std::size_t refused_files_with_one_fix = 20;
// Lines about files on stderr.
inline constexpr std::size_t refused_file_lines = 12;
// What --learn looks at, in search of credentials, before it proposes a path.
inline constexpr std::size_t learned_entries_searched = 2000;
inline constexpr long learned_file_bytes = 64L * 1024;
// How often refused reads are collected while the command runs.
inline constexpr std::chrono::seconds refused_reads_interval{1};

// ---- An agent's commands ----

// Beyond these, a shell line runs as it is, with no entry.
inline constexpr std::size_t shell_nesting = 32;
inline constexpr std::size_t shell_line_bytes = 131071;  // once split; the kernel's limit on one argument

// An agent's commands.
inline constexpr std::size_t commands_at_once = 512;
inline constexpr std::size_t commands_below_one = 64;  // at once, started by one command and by those that it started
inline constexpr std::size_t command_request_bytes = std::size_t{8} << 20U;
inline constexpr std::size_t command_descriptors = 64;
inline constexpr int command_descriptor_number = 511;
inline constexpr std::chrono::seconds message_pause{10};        // within one message from another process
inline constexpr std::chrono::seconds commands_end_time{5};     // for their logs, once the agent has ended
inline constexpr std::chrono::milliseconds straggler_time{50};  // what outlives a command by more is in the background
inline constexpr std::size_t agent_settings_bytes = std::size_t{64} << 20U;
inline constexpr std::size_t shared_ports = 64;  // of one command
inline constexpr std::chrono::milliseconds shared_ports_interval{40};

// ---- Logins ----

inline constexpr std::size_t token_request_bytes = std::size_t{256} * 1024;
inline constexpr std::size_t token_reply_bytes = std::size_t{256} * 1024;  // also once it is decoded
inline constexpr std::size_t tokens_in_one_reply = 16;

// Of the tokens that servers minted during a run, the latest so many stay usable and masked.
inline constexpr std::size_t minted_tokens = 256;

inline constexpr std::size_t token_calls_at_once = 16;
inline constexpr std::chrono::seconds token_call_time{60};

// How long a renewal waits for another run's, and a refused one for the tool outside to save a newer login.
inline constexpr std::chrono::seconds login_lock_time{70};
inline constexpr std::chrono::milliseconds login_settle_time{1000};

// An AWS profile's keys are read again this often, unless `refresh:` says otherwise.
inline constexpr std::chrono::seconds aws_profile_refresh{600};

// A preset's `key_in` file, which holds much else.
inline constexpr std::size_t key_in_file_bytes = std::size_t{64} * 1024 * 1024;

// Beside a login, a writable file up to this size is a copy, saved that often. A larger one is mounted.
inline constexpr std::size_t mirrored_file_bytes = std::size_t{256} * 1024;
inline constexpr std::chrono::seconds mirror_interval{2};
// A larger new file there is saved at the end, since it would stall the proxy each time it is read.
inline constexpr std::size_t synced_file_bytes = std::size_t{16} << 20U;

// ---- Repositories ----

inline constexpr std::size_t push_command_bytes = 4UL << 20U;  // about 30,000 refs
inline constexpr std::size_t judged_json_bytes = 8UL << 20U;   // also of the replies that postern reads
inline constexpr std::size_t graphql_nesting = 64;
inline constexpr std::size_t repo_lookups = 32;  // ids that one request may write to
inline constexpr std::chrono::seconds repo_lookup_time{30};

// ---- Wildcards ----

inline constexpr std::size_t entries_under_wildcard = 1'000'000;  // looked at for one path with **

}  // namespace postern::limits
