#include "secrets/settings/env_files.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>
#include <deque>

#include "base/fd.hpp"
#include "base/limits.hpp"
#include "base/paths/path_resolver.hpp"
#include "base/paths/private_folder.hpp"
#include "base/paths/regions.hpp"
#include "base/replace_file.hpp"
#include "base/text.hpp"

namespace postern::secrets {
namespace {

constexpr auto usual_env_names = std::to_array<std::string_view>({".env", ".env.local"});

// What tools fill with other people's files.
constexpr auto unsearched_folders = std::to_array<std::string_view>(
    {"node_modules", "vendor", "venv", "target", "dist", "__pycache__", "site-packages"});
constexpr auto searched_dot_folders = std::to_array<std::string_view>({".devcontainer", ".gemini", ".vercel", ".envs"});

// In a large repository these are searched first.
constexpr auto likely_folders = std::to_array<std::string_view>(
    {"apps", "app", "services", "packages", "backend", "frontend", "server", "api", "web", "config", "docker"});

bool is_env_name(std::string_view name) {
    return name.ends_with(".env") || name.starts_with(".env.") || name == ".envrc" || name == ".dev.vars" ||
           name == ".npmrc";
}

bool is_worth_searching(std::string_view name) {
    return name.starts_with('.') ? std::ranges::count(searched_dot_folders, name) > 0
                                 : std::ranges::count(unsearched_folders, name) == 0;
}

class EnvSearch {
public:
    EnvFiles run(std::span<const std::string> roots) {
        for (const auto& root : roots) waiting_.push_back({root, 0});
        for (std::size_t visited = 0; !waiting_.empty() && visited < limits::env_search_folders; ++visited) {
            const Folder folder = std::move(waiting_.front());
            waiting_.pop_front();
            const bool may_list = visited < limits::env_search_listed_folders && entries_ < limits::env_search_entries;
            if (may_list && list(folder)) continue;
            found_.is_cut_short = true;
            ask_for_usual_names(folder.path);
        }
        return std::move(found_);
    }

private:
    struct Folder {
        std::string path;
        std::size_t depth;
    };

    void note_if_shut(const std::string& folder) {
        struct stat status{};
        if (errno == EACCES && ::lstat(folder.c_str(), &status) == 0 && status.st_uid == ::geteuid())
            found_.shut_folders.push_back(folder);
    }

    // Returns false if it stopped before the end. readdir() would fetch a thousand entries at once.
    bool list(const Folder& folder) {
        const Fd opened(::open((folder.path + "/.").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
        if (!opened) {
            note_if_shut(folder.path);
            return true;
        }
        // One crowded folder must not use up all.
        const std::size_t most = entries_ + limits::env_search_entries / 3;
        alignas(dirent64) std::array<char, 4096> block{};
        while (entries_ < most) {
            const auto size = ::getdents64(opened.get(), block.data(), block.size());
            if (size <= 0) return size == 0;
            for (ssize_t at = 0; at < size; ++entries_) {
                const auto* const entry = reinterpret_cast<const dirent64*>(block.data() + at);
                take(folder, block.data() + at + offsetof(dirent64, d_name), entry->d_type);
                at += entry->d_reclen;
            }
        }
        return false;
    }

    void take(const Folder& folder, std::string_view name, unsigned char type) {
        if (type != DT_DIR && is_env_name(name)) {
            found_.paths.push_back(join_path(folder.path, name));
            return;
        }
        const bool may_be_folder = type == DT_DIR || type == DT_UNKNOWN;
        if (!may_be_folder || folder.depth == limits::env_search_depth || !is_worth_searching(name)) return;
        Folder inner{join_path(folder.path, name), folder.depth + 1};
        const auto as_deep = std::ranges::lower_bound(waiting_, inner.depth, {}, &Folder::depth);
        waiting_.insert(std::ranges::count(likely_folders, name) > 0 ? as_deep : waiting_.end(), std::move(inner));
    }

    void ask_for_usual_names(const std::string& folder) {
        for (const auto name : usual_env_names) {
            auto path = join_path(folder, name);
            if (struct stat status{}; ::lstat(path.c_str(), &status) == 0) {
                found_.paths.push_back(std::move(path));
            } else if (errno == EACCES) {
                note_if_shut(folder);
                return;
            }
        }
    }

    std::deque<Folder> waiting_;
    std::size_t entries_ = 0;
    EnvFiles found_;
};

}  // namespace

EnvFiles find_env_files(std::span<const std::string> roots) {
    return EnvSearch().run(roots);
}

std::vector<std::string> remembered_env_files(const std::filesystem::path& state) {
    const auto list = read_settings_file(state / "env-files").value_or("");
    const auto paths = split_list(list, '\n');
    return {paths.begin(), paths.end()};
}

void remember_env_files(const std::filesystem::path& state, std::span<const std::string> paths) {
    if (paths.empty()) return;
    auto list = read_settings_file(state / "env-files").value_or("\n");
    const auto size = list.size();
    for (const auto& path : paths)
        if (list.find('\n' + path + '\n') == std::string::npos) list += path + '\n';
    if (list.size() == size) return;
    if (list.size() > limits::remembered_env_bytes)
        list.erase(0, list.find('\n', list.size() - limits::remembered_env_bytes));
    make_private_folder(state);
    replace_file(state / "env-files", list);
}

}  // namespace postern::secrets
