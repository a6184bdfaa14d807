#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "base/fd.hpp"
#include "launcher/kernel/namespaces.hpp"
#include "launcher/plan/mount_list.hpp"

// The outlines lie in the staging folder, and are mounted through a read-only overlay. That looks a name up only when
// it is asked for, so the kernel's cache of names tells which stubs the command has tried, at no cost to the command.
namespace postern::launcher {

// While one lasts, new files get exactly the permissions asked for, and belong to a group over which a guest has no
// powers.
class CreatingStubs {
public:
    explicit CreatingStubs(const std::optional<Guest>& guest);
    CreatingStubs(const CreatingStubs&) = delete;
    CreatingStubs& operator=(const CreatingStubs&) = delete;
    ~CreatingStubs();

private:
    mode_t mask_;
};

struct StubFolder {
    std::string name;  // among the outlines
    std::string path;  // the real one
    std::vector<std::string> stubs;
};
using Stubs = std::vector<StubFolder>;

// postern writes the outlines from outside: first all that the mounts need, and then, while the first process mounts,
// the stubs. A stub is a file or folder that nobody may open. Nothing asks for one before the command starts.
void write_places(const Fd& staging, const MountList& list, const std::optional<Guest>& guest);
Stubs write_stubs(const Fd& staging, const MountList& list, const std::optional<Guest>& guest);

// For the first process. The second returns the folder that holds each outline under its mount's number.
std::string stub_path(bool folder);
std::string mount_outlines();

// For postern, outside.
class TriedStubs {
public:
    TriedStubs() = default;

    // Once the outlines are mounted.
    TriedStubs(const Fd& staging, Stubs stubs);

    // False where the kernel refuses the overlay.
    bool can_tell() const { return overlay_ || untried_.empty(); }

    // The real paths of the stubs that have been looked up, each once in a run.
    std::vector<std::string> take();

private:
    std::size_t look_once(std::vector<std::string>& tried);  // returns how many lookups it made

    Fd overlay_;
    Stubs untried_;
};

}  // namespace postern::launcher
