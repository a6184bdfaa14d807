#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "launcher/git/object_id.hpp"

// git's index, as gitformat-index(5) describes it. All of this throws Error for one that is damaged.
namespace postern::launcher {

struct IndexEntry {
    std::string_view path;
    bool is_repository = false;  // a submodule, or any other repository that git found in the working tree
    std::size_t flags_at = 0;
    bool is_unmerged = false;
    std::string_view id;  // as bytes
};

void for_each_index_entry(std::string_view index, ObjectFormat format,
                          const std::function<void(const IndexEntry&)>& visit);

// The paths of the repositories that the index in `git_folder` points to. `git status` enters each.
// The answer for a large index is kept in `cache_folder`.
std::vector<std::string> repositories_in_index(const std::string& git_folder, ObjectFormat format,
                                               const std::string& cache_folder);

// The ids of the files called `name`, in any folder. The same holds for `cache_folder`.
std::vector<std::string> blobs_in_index(const std::string& git_folder, ObjectFormat format, const std::string& name,
                                        const std::string& cache_folder);

// Does what `git update-index --assume-unchanged` does, or with `is_assumed` false undoes it.
void assume_unchanged(std::string& index, ObjectFormat format, const std::set<std::string, std::less<>>& paths,
                      bool is_assumed = true);

}  // namespace postern::launcher
