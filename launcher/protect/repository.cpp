#include "launcher/protect/repository.hpp"

#include <unistd.h>

namespace postern::launcher {

Repository::Repository(const FileLayout& layout)
    : Repository(layout, layout.protection.git.folder.empty() ? layout.workspace : layout.protection.git.top,
                 layout.protection.git.folder.empty() ? layout.workspace + "/.git" : layout.protection.git.folder) {
    Resolver resolve;
    for (const auto& tree : paths().git.trees)
        if (tree.is_nested)
            nested_[tree.top] = std::make_unique<Repository>(layout, tree.top, common_folder(tree.git_folder, resolve));
}

Repository::Repository(const FileLayout& layout, std::string top, std::string git_folder)
    : layout_(&layout),
      top_(std::move(top)),
      git_folder_(std::move(git_folder)),
      journal_(paths().state_folder, git_folder_),
      objects_(git_folder_, paths().state_folder, layout.places),
      history_(journal_, objects_) {}

void Repository::begin_run() {
    journal_.begin_run();
    for (const auto& [top, nested] : nested_) nested->begin_run();
}

void Repository::end_run() {
    journal_.end_run();
    for (const auto& [top, nested] : nested_) nested->end_run();
}

Repository& Repository::owner_of(const std::string& top) {
    const auto found = nested_.find(top);
    return found == nested_.end() ? *this : *found->second;
}

bool Repository::holds(std::string_view path) const {
    return is_within(path, layout_->workspace) || is_within(path, git_folder_);
}

bool Repository::was_writable(const std::string& path) const {
    return layout_->writable.at(path) || is_within_any(path, layout_->held_if_new);
}

// git writes the files of core.worktree, so it must be a place that the command can write anyway.
SettingRules Repository::rules_for(const std::string& git_folder) const {
    const auto allows_tree = [this, git_folder](const std::string& value) {
        const auto tree = Resolver()(join_path(git_folder, value));
        return git_folder.find("/modules/") != std::string::npos && tree.links.empty() && tree.path != top_ &&
               is_within(tree.path, layout_->workspace) && layout_->writable.at(tree.path) &&
               (tree.path + '/').find("/.git/") == std::string::npos;
    };
    return {paths().allows_hooks, allows_tree, paths().git.header};
}

bool Repository::is_users_version(const std::string& name, std::string_view content) {
    return journal_.vouches(join_path(top_, name), content) || history_.is_users(name, content);
}

// A content that is new in this run is a loose object, so most runs need not search.
bool Repository::is_committed(const std::string& name, std::string_view content) {
    const auto is_loose = [&](const std::string& id) {
        return ::access((git_folder_ + "/objects/" + id.substr(0, 2) + '/' + id.substr(2)).c_str(), F_OK) == 0;
    };
    return std::ranges::any_of(blob_ids(ObjectFormat::of(git_folder_), content), is_loose) &&
           History(journal_.present_tips(), objects_).is_committed(name, content);
}

}  // namespace postern::launcher
