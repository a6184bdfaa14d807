#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/paths/regions.hpp"
#include "launcher/file_plan.hpp"
#include "launcher/plan/borrowed_folder.hpp"
#include "launcher/plan/home_view.hpp"
#include "launcher/plan/protected_paths.hpp"

namespace postern::launcher {

// What a FilePlan has decided. All paths are resolved.
struct FileLayout {
    explicit FileLayout(WritablePlaces found) : places(std::move(found)) {}

    Sight sight(std::string_view path) const { return hidden.at(path) ? Sight::shut : view.at(path); }
    Sight sight_above(std::string_view path) const { return path == "/" ? Sight::real : sight(parent_of(path)); }

    WritablePlaces places;
    WriteScope scope = WriteScope::workspace;
    std::string workspace;
    std::string home;
    std::string git_top;     // of the working tree, if its git folder is trusted
    std::string git_config;  // of the workspace's repository, if it has one
    std::vector<std::string> all_git_configs;
    Regions writable;
    Regions hidden;  // by the list of credentials or by --hide, whatever `view` says
    HomeView view;
    ProtectedPaths protection;
    std::set<std::string> own;            // postern's folders and files, which no option makes writable
    std::set<std::string> links;          // on the way to something hidden or protected, so they must stay
    std::set<std::string> held_if_new;    // protected, and missing at the start
    std::set<std::string> devices;        // named by --write
    std::set<std::string> sockets;        // named by --allow-socket
    std::set<std::string> scratch;        // replaced by empty folders in memory
    std::vector<int> hidden_descriptors;  // hidden as /dev/fd/N
    std::vector<MemoryFile> copies;       // the fence's own, such as ~/.npmrc without tokens
    std::vector<BorrowedFolder> borrowed;
    // For messages.
    std::vector<std::string> named_writable;
    std::vector<std::string> named_hidden;
    std::set<std::string> shown_without_credentials;
    std::set<std::string> caches;
    std::set<std::string> missing;    // would be writable
    std::set<std::string> stripped;   // copied without tokens
    std::set<std::string> removable;  // such files in a build's output, and its folders above them
    std::string untrusted_git_entry;
};

// Throws Error.
FileLayout decide_layout(const FileRequest& request);

}  // namespace postern::launcher
