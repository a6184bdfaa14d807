#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/paths/user_folders.hpp"
#include "base/paths/writable_places.hpp"
#include "base/process/environment.hpp"

namespace postern::launcher {

enum class WriteScope : std::uint8_t { temporary_folders, workspace, everything };

// Relative paths start at the workspace. "~" is not expanded.
struct FileRequest {
    using Paths = std::vector<std::filesystem::path>;

    WriteScope scope = WriteScope::workspace;
    std::filesystem::path workspace;  // absolute; the command starts here
    UserFolders folders;
    Paths write;      // one more writable path or device, or one protection lifted; an error if it can never exist
    Paths optional;   // those of `write` that a policy file names: left out, and named, if they can never exist
    Paths scratch;    // folders in `state` that the command finds empty, and whose files last for this run
    Paths state;      // presets' caches and state: writable folders, made if missing. May lie in folders.cache.
    Paths hide;       // hidden whatever `show` says; files that secrets come from belong here
    Paths show;       // opens what is closed, or lifts a default hide or part of one
    Paths sockets;    // outside Unix sockets, or folders of them, that may be reached
    Paths protect;    // presets' settings: read-only, and held if new, unless `write` names them
    Paths own_files;  // policy, audit and report files, outside programs: read-only whatever `write` says
    Paths readable;   // what presets link to: opened, unless it is hidden

    std::filesystem::path caches;      // holds the private caches; without it there are none
    std::vector<std::string> command;  // its program, and the files that it names, are opened
    bool trusts_caller = true;         // otherwise the command line and the variables open as little as they can
    bool only_describe = false;        // the plan makes no folder, and cannot be mounted

    WritablePlaces places() const;
};

// A file that exists only in the fence's memory.
struct MemoryFile {
    // Either a file that exists, hidden or not, which this one covers, a path in a private cache or from
    // FilePlan::add_scratch(), or one from FilePlan::private_file().
    std::filesystem::path path;
    std::string content;
    std::vector<std::filesystem::path> also_at;  // more paths of either kind
    bool is_writable = false;                    // what the command writes to it ends with the run
    bool is_executable = false;
};

struct HeldFile {
    std::filesystem::path path;
    std::string message;  // for the user: what happened and the option that allows it
};

struct WhyHidden {
    std::string why;
    std::string fix;          // an option, quoted for a shell; empty if none lifts it
    bool credential = false;  // it is on the list of credential files, or holds one that is
};

// For `postern explain`.
struct ViewLine {
    std::string_view key;
    std::string path;
    std::string_view reason;
};

struct FileLayout;
class Protector;

// What the command may read and write. Looks at a fixed set of paths and never walks the workspace.
// Make it first, then open the audit log and its like through places(), then prepare the fence.
class FilePlan {
public:
    // Throws Error, for example when the workspace is the home folder.
    explicit FilePlan(const FileRequest& request);
    FilePlan(FilePlan&& other) noexcept;
    ~FilePlan();

    // The path, inside the fence, of a memory file that covers no other.
    static std::filesystem::path private_file(const std::string& name);

    // Keep these out of outside programs' way, and open postern's own output through them.
    const WritablePlaces& places() const;

    bool can_write(const std::filesystem::path& path) const;
    bool can_read(const std::filesystem::path& path) const;    // the real one
    bool is_hidden(const std::filesystem::path& path) const;   // as a credential or by --hide, and not merely closed
    bool is_shown(const std::filesystem::path& path) const;    // by --show, other than with the whole home folder
    bool is_program(const std::filesystem::path& path) const;  // part of an installation that is open

    // Nothing if the fence does not refuse to read it.
    std::optional<WhyHidden> why_hidden(const std::filesystem::path& path) const;

    // Whether a file of the user's is hidden outside the closed folders, where Fence::take_tried() cannot see a try.
    bool hides_in_the_open() const;

    // The readable settings files, as named. The command must get copies without their credentials.
    const std::vector<std::string>& settings() const;

    // These change the plan, before it is mounted. open_file() follows no link that a command could have left, and
    // opens nothing that is hidden; it returns whether the command can read it now.
    bool open_file(const std::string& named);
    void hide(const std::string& named);
    void cover(MemoryFile copy, bool lacks_credentials);

    // The same for a file within `output`, a folder that a build may overwrite and clear.
    void cover_in_output(MemoryFile copy, std::string_view output);
    void add_scratch(const std::string& folder);  // empty, writable and for one run; the real one need not exist
    void mirror(const std::string& folder, const std::vector<std::string>& entries);  // see FolderMirror

    std::vector<ViewLine> describe() const;

    // Points TMPDIR and its like at /tmp if they name a folder that the command cannot write, and sets the
    // variables that the private caches need.
    void adapt(Environment& environment) const;

    // For the opening line, as in "writable: ., /tmp; hidden here: .env".
    std::string summary() const;

    // Call once the command has ended: renames each protected file that is new to NAME.postern-held.
    std::vector<HeldFile> hold_new_files() const;

    const FileLayout& layout() const { return *layout_; }
    Protector& protector() const { return *protector_; }

private:
    std::unique_ptr<FileLayout> layout_;
    std::unique_ptr<Protector> protector_;
};

}  // namespace postern::launcher
