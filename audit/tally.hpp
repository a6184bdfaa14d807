#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "audit/recorder.hpp"
#include "base/limits.hpp"
#include "base/refused_file.hpp"

namespace postern::audit {

// Counts by key in bounded memory. Of each key it keeps the detail that came first.
template <typename Key, typename Detail = bool, std::size_t Most = limits::report_hosts>
struct Counts {
    struct Entry {
        Detail detail;
        std::uint64_t count = 0;
    };

    // Returns whether the key is new, and listed.
    template <typename Source = Detail>
    bool add(const Key& key, const Source& detail = {}) {
        if (const auto found = entries.find(key); found != entries.end()) {
            ++found->second.count;
            return false;
        }
        if (entries.size() >= Most) {
            ++unlisted;
            return false;
        }
        entries.emplace(key, Entry{Detail(detail), 1});
        return true;
    }

    std::map<Key, Entry> entries;
    std::uint64_t unlisted = 0;  // events whose key found no room
};

struct BlockKey {
    std::optional<policy::Destination> destination;  // absent if the request was too malformed to name one
    policy::Reason reason = policy::Reason::not_allowed;
    std::string request;  // what was refused, where a host takes some requests and not others

    auto operator<=>(const BlockKey&) const = default;
};

struct FirstBlock : policy::Verdict {
    std::string asker;  // the process, in a few words
};

using BlockCounts = Counts<BlockKey, FirstBlock>;

struct FileKey {
    std::string path;
    FileAccess access = FileAccess::read;
    std::string setting;

    auto operator<=>(const FileKey&) const = default;
};

using FileCounts = Counts<FileKey, RefusedFile, limits::refused_files>;

// What a run came to, host by host and file by file.
struct Tally {
    Counts<policy::Destination> allowed;
    Counts<policy::Destination> learned;              // let through only because of --learn
    Counts<policy::Destination, std::string> failed;  // with the cause
    // Kept apart so that no number of foreseen blocks can crowd out one that fails the run.
    BlockCounts blocked;
    BlockCounts foreseen;
    Counts<std::pair<policy::Destination, std::string>> advice;
    // Kept apart so that no number of other refused files can crowd out a credential.
    FileCounts credentials;
    FileCounts files;
};

}  // namespace postern::audit
