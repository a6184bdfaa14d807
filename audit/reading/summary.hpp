#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "audit/reading/entry.hpp"
#include "audit/reading/timeline.hpp"

namespace postern::audit {

// Each name once, in the order of first appearance.
struct NameList {
    std::vector<std::string> names;
    bool more = false;  // than there was room for

    bool add(std::string_view name);  // whether it is new, and was listed
    bool add(std::string_view name, std::size_t most_names, std::size_t most_bytes);
    bool remove(std::string_view name);  // whether it was there
};

// What the lines of one host, run or subject come to.
struct Activity {
    std::chrono::sys_seconds first_seen = std::chrono::sys_seconds::max();
    std::chrono::sys_seconds last_seen = std::chrono::sys_seconds::min();
    Outcomes outcomes;
    std::uint64_t bytes_up = 0;
    std::uint64_t bytes_down = 0;
    NameList secrets;
};

struct HostRow : Activity {
    std::string host;  // in brackets and words if the row stands for no single host
    std::uint16_t port = 0;
    NameList reasons;
    std::string fix;
    std::string cause;  // of its first failure
    NameList askers;    // processes
};

struct FileRow {
    std::string path;
    std::string access;
    std::string setting;
    std::string fix;
    bool credential = false;
    bool routine = true;
    std::uint64_t runs = 0;
    std::chrono::sys_seconds first_seen = std::chrono::sys_seconds::max();
    std::chrono::sys_seconds last_seen = std::chrono::sys_seconds::min();
    NameList askers;
};

// A run, or the subject of a gateway's grants.
struct ActorRow : Activity {
    std::string name;
    std::uint64_t position = 0;  // orders those that began in the same second
    NameList contacted;
    NameList blocked;
    NameList awaiting_outcome;  // those of `contacted` that may yet be blocked, by their address or by a gateway
    // Only of a run:
    std::string command;
    std::optional<std::uint64_t> exit_code;
    std::string error;  // why postern stopped it, or did not start it
    bool unconfined = false;
    NameList approved;  // hosts, rules and paths
    NameList held;
    NameList credentials;                                       // that were tried
    NameList refused_files;                                     // the others
    std::string parent;                                         // the run that started it
    bool is_command = false;                                    // its parent is in the log
    std::pair<std::chrono::sys_seconds, std::uint64_t> family;  // when and where its outermost run began
};

// Empty members select everything.
struct AuditFilter {
    std::optional<std::chrono::sys_seconds> since;
    std::string run;  // the start of an id; its commands are selected too
    std::string subject;
};

// Adds up any number of lines in bounded memory.
class Summary {
public:
    explicit Summary(AuditFilter filter = {}) : filter_(std::move(filter)) {}

    void add(const AuditEntry& entry);

    const AuditFilter& filter() const { return filter_; }
    const Activity& total() const { return total_; }
    const Timeline& timeline() const { return timeline_; }
    std::vector<const HostRow*> hosts() const;  // those with blocks first, then the busiest
    std::vector<const ActorRow*> runs() const;  // oldest first, each followed by its commands
    std::vector<const FileRow*> files() const;  // credentials first, routine probes last
    std::vector<const ActorRow*> subjects() const;

    // What makes the figures incomplete, in words.
    void note(std::string text);
    const std::vector<std::string>& notes() const { return notes_; }

private:
    template <typename Row>
    using Rows = std::map<std::string, Row, std::less<>>;

    ActorRow& run_row(const AuditEntry& entry);
    ActorRow& subject_row(std::string_view subject);
    HostRow& host_row(const AuditEntry& entry, std::string_view destination);
    void note_start(const AuditEntry& entry, ActorRow& run);
    void add_file(const AuditEntry& entry, ActorRow& run);
    void add_traffic(const AuditEntry& entry, const Outcomes& outcomes, ActorRow& run);

    AuditFilter filter_;
    Activity total_;
    Timeline timeline_;
    Rows<HostRow> hosts_;
    Rows<FileRow> files_;
    Rows<ActorRow> runs_;
    Rows<ActorRow> subjects_;
    std::vector<std::string> notes_;
    std::uint64_t runs_met_ = 0;
};

// "example.com:443", or "[2001:db8::1]:443". Without a port, the host alone.
std::string host_and_port(std::string_view host, std::uint16_t port);

}  // namespace postern::audit
