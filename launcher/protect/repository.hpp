#pragma once

#include <algorithm>
#include <functional>
#include <map>
#include <memory>
#include <string>

#include "launcher/git/harmless_settings.hpp"
#include "launcher/git/history.hpp"
#include "launcher/plan/layout.hpp"

namespace postern::launcher {

// Opens, for reading and writing, the copy that the command sees at a path. Empty if it sees the real file.
using OpenCopy = std::function<Fd(const std::string& path)>;

// What postern knows of the workspace's repository, or of the one that may be made there.
class Repository {
public:
    explicit Repository(const FileLayout& layout);
    Repository(const FileLayout& layout, std::string top, std::string git_folder);
    Repository(const Repository&) = delete;

    // Around the command's life, for the nested repositories too.
    void begin_run();
    void end_run();

    // The repository whose commits the working tree at `top` checks out: a nested one, or else this.
    Repository& owner_of(const std::string& top);

    const FileLayout& layout() const { return *layout_; }
    const ProtectedPaths& paths() const { return layout_->protection; }
    Journal& journal() { return journal_; }
    History& history() { return history_; }
    const std::string& top() const { return top_; }
    const std::string& git_folder() const { return git_folder_; }

    // Whether it lies in the workspace or the repository's git folder.
    bool holds(std::string_view path) const;

    // Whether no mount ever covered it in this run.
    bool was_writable(const std::string& path) const;

    SettingRules rules_for(const std::string& git_folder) const;

    // Whether this content at `name`, from the top of a working tree, is not a command's work.
    bool is_users_version(const std::string& name, std::string_view content);

    // Whether a commit has it by now, whoever made it.
    bool is_committed(const std::string& name, std::string_view content);

private:
    const FileLayout* layout_;
    std::string top_;
    std::string git_folder_;
    Journal journal_;
    ObjectStore objects_;
    History history_;
    std::map<std::string, std::unique_ptr<Repository>> nested_;  // by top
};

// `path` from `top`, which it lies below.
inline std::string name_in_tree(const std::string& path, const std::string& top) {
    return path.substr(std::min(top.size() + 1, path.size()));
}

}  // namespace postern::launcher
