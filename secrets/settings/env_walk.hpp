#pragma once

#include <chrono>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "launcher/git/records.hpp"
#include "secrets/settings/env_files.hpp"

namespace postern::secrets {

// The folder of a build's output in which `path` lies; empty if there is none.
std::string_view build_output_around(std::string_view path, const launcher::FileLayout& layout);

// Whether the walk found `path` as the sign of a repository, which may be bare, and not as a file of variables.
bool marks_repository(std::string_view path);

// Walks the workspace and its repository, nearest folders first. Of each folder it makes a record, which spares a later
// walk the listing for as long as the folder's change time stays. No command can set that time.
class EnvWalk {
public:
    struct Bounds {
        std::size_t folders;
        std::size_t entries;
    };

    explicit EnvWalk(const launcher::FileLayout& layout) : layout_(&layout) {}

    // Takes a record from an earlier walk.
    void learn(std::string record);

    // Starts from the top. Returns the folder at which it had to stop, or nothing if it has seen all.
    std::string run(Bounds bounds);

    // These are of the latest run().
    EnvFiles& found() { return found_; }
    const std::vector<std::string_view>& records() const { return records_; }
    std::size_t listed_entries() const { return entries_; }

private:
    bool visit(const std::string& folder);
    bool list(const std::string& folder, std::string& record);
    void take(const std::string& folder, std::string_view record);
    bool is_worth_entering(std::string_view folder, const std::string& path) const;
    void note_if_shut(const std::string& folder);

    const launcher::FileLayout* layout_;
    std::deque<std::string> kept_;
    std::unordered_map<std::string_view, std::string_view> known_;  // records by folder, in `kept_`
    Bounds bounds_{};
    launcher::FileTime started_ = 0;
    std::deque<std::string> waiting_;
    std::vector<std::string_view> records_;
    std::size_t entries_ = 0;
    EnvFiles found_;
};

}  // namespace postern::secrets
