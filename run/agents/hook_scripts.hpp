#pragma once

#include <boost/json/fwd.hpp>

#include <filesystem>
#include <string>
#include <vector>

#include "base/paths/writable_places.hpp"
#include "policy/policy.hpp"

namespace postern::run {

// The absolute paths among the words of a shell line, with ~ and $HOME expanded.
std::vector<std::filesystem::path> paths_in_line(const std::string& line, const std::filesystem::path& home);

// What an agent's settings have it run, such as hooks and the status line. An agent goes on if one cannot start.
struct HookScripts {
    std::vector<std::string> lines;
    std::vector<std::string> scripts;  // those that the user's own settings name

    // A project's settings open nothing.
    void add(const boost::json::value& settings, bool is_users, const policy::Policy& policy,
             const WritablePlaces& places, const std::filesystem::path& home);

    bool is_run_by(const std::vector<std::string>& command) const;

    // Makes the scripts readable, without their credentials, and read-only in the agent's folder.
    void open_in(policy::Policy& policy) const;

    auto fields(auto& archive) { return archive(lines, scripts); }
};

}  // namespace postern::run
