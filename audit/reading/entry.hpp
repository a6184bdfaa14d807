#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace postern::audit {

// What a summary needs of one line. audit/format.hpp describes the members.
struct AuditEntry {
    std::chrono::sys_seconds time;
    std::string_view run, event, subject, host, reason, fix, file, error, cause, parent, path, access, setting;
    std::string process;  // in words
    bool credential = false;
    bool routine = false;
    bool approved = false;
    bool unconfined = false;
    std::uint16_t port = 0;
    std::uint64_t bytes_up = 0;
    std::uint64_t bytes_down = 0;
    std::uint64_t count = 1;
    std::uint64_t version = 0;
    std::optional<std::uint64_t> exit_code;
    std::vector<std::string_view> secrets, hosts, write;
    std::vector<std::string> command;
};

class EntryParser {
public:
    EntryParser();
    ~EntryParser();

    // No result if it is not a line of an audit log. The views are valid until the next call.
    std::optional<AuditEntry> parse(std::string_view line);

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace postern::audit
