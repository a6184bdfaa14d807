#include "launcher/protect/added_copies.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/shell_words.hpp"
#include "launcher/git/index.hpp"
#include "launcher/plan/wording.hpp"

namespace postern::launcher {
namespace {

bool is_in_git(Repository& repository, const MemoryFile& copy, const std::string& top) try {
    auto& owner = repository.owner_of(top);
    const auto& trees = repository.paths().git.trees;
    const auto tree = std::ranges::find(trees, top, &WorkingTree::top);
    const auto format = ObjectFormat::of(owner.git_folder());
    const auto ids = blob_ids(format, copy.content);
    const auto staged = blobs_in_index(tree == trees.end() ? owner.git_folder() : tree->git_folder, format,
                                       copy.path.filename(), repository.paths().state_folder);
    return std::ranges::any_of(staged, [&](const auto& id) { return ids.contains(id); }) ||
           owner.is_committed(name_in_tree(copy.path, top), copy.content);
} catch (const Error&) {
    return false;  // git cannot commit from a damaged index either
}

}  // namespace

std::optional<HeldFile> check_added_copy(Repository& repository, const MemoryFile& copy, const std::string& top) {
    if (is_within(copy.path.native(), repository.git_folder()) || !is_in_git(repository, copy, top))
        return std::nullopt;
    const auto& layout = repository.layout();
    const auto git = top == layout.workspace ? std::string("git") : "git -C " + path_word(top, layout);
    return HeldFile{copy.path,
                    fmt::format("git has staged or committed {0} with placeholders for its credentials, which are "
                                "of no use later; outside the fence, run `{1} reset COMMIT -- {2}` with the last "
                                "good commit, or `{1} add -- {2}` if they are no secrets, and amend what was committed",
                                short_path(copy.path, layout), git, shell_word(name_in_tree(copy.path, top)))};
}

}  // namespace postern::launcher
