#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/refused_file.hpp"

namespace postern::launcher {

// Something that a command tried, and that failed inside the fence.
struct FileAttempt {
    enum class Kind : std::uint8_t {
        list,  // a question about its attributes, as `ls -l` asks. No refusal, but it explains a lookup.
        // On a file's content, through links:
        read,
        change,
        change_or_create,
        // On a name in a folder:
        create,
        create_folder,
        remove,
        replace,
    };

    std::string path;  // absolute, with links and ".." still in it
    Kind kind = Kind::read;
    std::optional<ProcessInfo> process;

    bool is_on_name() const { return kind >= Kind::create; }
    bool needs_new_name() const { return kind == Kind::create || kind == Kind::create_folder; }
    bool needs_file() const { return kind == Kind::read || kind == Kind::change || kind == Kind::remove; }

    auto fields(auto& archive) { return archive(path, kind, process); }
};

class FilePlan;

// Under a lock on options, a fix must be a request or go in the policy.
enum class FixWith : std::uint8_t { options, requests, policy };

// The fix that makes a path writable. `word` is the path, quoted for a shell.
std::string fix_to_write(const std::string& word, FixWith fix_with);

// Why it was refused, and the fix. No result if it would have failed outside the fence too. Call from outside.
std::optional<RefusedFile> explain_attempt(const FileAttempt& attempt, const FilePlan& plan, FixWith fix_with);

}  // namespace postern::launcher
