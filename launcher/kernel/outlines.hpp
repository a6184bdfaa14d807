#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/fd.hpp"
#include "launcher/plan/mount_list.hpp"

// The outlines lie in the staging folder, and are mounted through a read-only overlay. That looks a name up only when
// it is asked for, so the kernel's cache of names tells which stubs the command has tried, at no cost to the command.
namespace postern::launcher {

// A stub is a file or folder that nobody may open. A file has a size, so that `test -s` does not take it for empty.
void make_stub(const std::string& path, bool folder);

// For the first process. Returns the folder that holds each outline under its mount's number.
std::string make_outlines(const MountList& list);

// For postern, outside.
class TriedStubs {
public:
    TriedStubs() = default;

    // Once the outlines are mounted.
    TriedStubs(const Fd& staging, const MountList& list);

    // False where the kernel refuses the overlay.
    bool can_tell() const { return overlay_ || untried_.empty(); }

    // The real paths of the stubs that have been looked up, each once in a run.
    std::vector<std::string> take();

private:
    struct Stub {
        std::string name;  // in the overlay
        std::string path;
    };

    Fd overlay_;
    std::vector<Stub> untried_;
};

}  // namespace postern::launcher
