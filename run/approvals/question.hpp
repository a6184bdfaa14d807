#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/process/process_info.hpp"

namespace postern::run {

struct Question {
    std::vector<std::string> command;  // with secrets masked
    std::string cwd;
    std::vector<std::string> hosts;  // as rules
    std::vector<std::string> repos;
    std::vector<std::string> write;
    bool unconfined = false;
    bool before_start = false;           // a yes then lasts for the one command, and there is no other kind
    std::optional<ProcessInfo> process;  // that made the connection

    std::string wishes() const;  // "to reach example.com and to write /srv"

    // For a person: printable lines that start with "postern:". The last has no line break and ends in "? ".
    std::string prompt() const;

    // For a reviewer: one line.
    std::string json() const;

    auto fields(auto& archive) { return archive(command, cwd, hosts, repos, write, unconfined, before_start, process); }
};

enum class Choice : std::uint8_t { no, once, run, always };

std::string_view choice_name(Choice choice);

// What a person's line means as an answer to `question`. Whatever was not offered is a no.
Choice choice_typed(std::string_view line, const Question& question);

struct Answer {
    Choice choice = Choice::no;
    std::string by;    // "terminal", "approve", "reviewer", or "nobody"
    std::string note;  // why, in words: always set for a no

    bool yes() const { return choice != Choice::no; }
    auto fields(auto& archive) { return archive(choice, by, note); }
};

}  // namespace postern::run
