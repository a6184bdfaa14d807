#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "launcher/file_plan.hpp"
#include "launcher/plan/home_view.hpp"
#include "launcher/plan/outline.hpp"

namespace postern::launcher {

constexpr std::string_view private_folder = "/dev/postern";

struct Mount {
    enum class Kind : std::uint8_t {
        writable,    // the outside's, as writable as it is there
        device,      // the same, and its devices work
        shown,       // the outside's, read-only, inside something shut or a cache
        read_only,   // what is there already
        hidden,      // a stub that nobody may open
        outline,     // a shut folder in which something is open
        cache,       // the outside's `source`, writable
        memory,      // a memory file
        own_copy,    // a memory file that is writable
        in_scratch,  // the same as a plain file in a scratch folder, where it can be replaced
        scratch,     // an empty, writable folder in memory
    };

    std::string path;
    Kind kind = Kind::read_only;
    Sight base = Sight::real;  // of its folder. Unless that is real, its place has to be made.
    std::size_t content = 0;   // which memory file or folder
    bool is_folder = false;    // of a place that has to be made
    std::string source;

    auto fields(auto& archive) { return archive(path, kind, base, content, is_folder, source); }
};

// The fence's files, as the first process is told to mount them.
struct MountList {
    bool root_writable = false;
    std::vector<Mount> mounts;            // parents first; some may be missing
    std::vector<std::string> pinned;      // folders that must not be renamed
    std::vector<OutlineFolder> outlines;  // parents first; not sent, since postern writes them itself

    auto fields(auto& archive) { return archive(root_writable, mounts, pinned); }
};

// Of two `files` for one path the later counts. Throws Error for one that has nothing to cover.
MountList list_mounts(const FileLayout& layout, const std::vector<const MemoryFile*>& files);

}  // namespace postern::launcher
