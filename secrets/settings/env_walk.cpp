#include "secrets/settings/env_walk.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstddef>

#include "base/limits.hpp"

namespace postern::secrets {
namespace {

// A record is the folder's path, this gap, "dNAME/" for each subfolder and "fNAME/" for each file, and then the
// folder's stamp. That comes last so that no part of a record passes for the whole.
constexpr std::string_view record_gap = "//";

// Tools fill these with other people's files, or with their own records.
// clang-format off
constexpr auto unsearched_folders = std::to_array<std::string_view>({
    ".git", ".hg", ".jj", ".svn", "node_modules", "vendor", "site-packages", "__pycache__", ".cache", ".gradle",
    ".mypy_cache", ".pnpm-store", ".terraform", ".yarn"});
// clang-format on

// Builds copy .env files into these, as Next.js does to .next/standalone.
constexpr auto output_folders =
    std::to_array<std::string_view>({"build", "dist", "out", "target", ".next", ".nuxt", ".output"});

// For a workspace of "/", as in a container.
constexpr auto system_folders = std::to_array<std::string_view>({"/dev", "/nix", "/proc", "/run", "/sys", "/usr"});

bool is_env_name(std::string_view name) {
    return name.ends_with(".env") || name.starts_with(".env.") || name == ".envrc" || name == ".dev.vars" ||
           name == ".npmrc";
}

void add_to_record(std::string_view name, unsigned char type, std::string& record) {
    const bool is_wanted = name == ".git" || (type != DT_DIR && (name == "HEAD" || is_env_name(name)));
    if (is_wanted) record.append("f").append(name).push_back('/');
    const bool may_be_folder = (type == DT_DIR || type == DT_UNKNOWN) && name != "." && name != "..";
    if (may_be_folder && std::ranges::count(unsearched_folders, name) == 0)
        record.append("d").append(name).push_back('/');
}

}  // namespace

std::string_view build_output_around(std::string_view path, const launcher::FileLayout& layout) {
    std::string_view outermost;
    for (path = parent_of(path); !is_within(layout.workspace, path); path = parent_of(path))
        if (std::ranges::count(output_folders, path.substr(path.rfind('/') + 1)) > 0) outermost = path;
    return outermost;
}

bool marks_repository(std::string_view path) {
    return path.ends_with("/.git") || path.ends_with("/HEAD");
}

void EnvWalk::learn(std::string record) {
    const std::string_view kept = kept_.emplace_back(std::move(record));
    known_.try_emplace(kept.substr(0, kept.rfind(record_gap)), kept);
}

std::string EnvWalk::run(Bounds bounds) {
    const auto deadline = std::chrono::steady_clock::now() + limits::env_search_time;
    bounds_ = bounds;
    started_ = launcher::file_clock();
    waiting_ = {layout_->workspace};
    if (!layout_->git_top.empty() && layout_->git_top != layout_->workspace) waiting_.push_back(layout_->git_top);
    std::erase_if(waiting_, [&](const auto& root) { return layout_->sight(root) != launcher::Sight::real; });
    records_.clear();
    entries_ = 0;
    found_ = {};
    for (std::size_t visited = 0; !waiting_.empty(); waiting_.pop_front(), ++visited) {
        const bool has_room = visited < bounds.folders && std::chrono::steady_clock::now() < deadline;
        if (!has_room || !visit(waiting_.front()) || found_.paths.size() == limits::env_search_files)
            return waiting_.front();
    }
    return {};
}

// Returns false if it ran out of entries.
bool EnvWalk::visit(const std::string& folder) {
    struct stat status{};
    if (::lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode)) return true;
    const auto stamp = launcher::settled_stamp(status, started_);
    if (const auto known = known_.find(folder); known != known_.end()) {
        const auto record = known->second;
        if (!stamp.empty() && record.substr(record.rfind('/') + 1) == stamp) {
            take(folder, record);
            return true;
        }
    }
    // Of a home folder below the workspace, the command can read next to nothing.
    if (layout_->sight(folder) != launcher::Sight::real) return true;
    auto record = folder + std::string(record_gap);
    if (list(folder, record)) record += stamp;
    const std::string_view kept = kept_.emplace_back(std::move(record));
    known_.insert_or_assign(kept.substr(0, folder.size()), kept);
    take(folder, kept);
    return entries_ < bounds_.entries;
}

// Returns whether it got to the end. readdir() would fetch a thousand entries at once.
bool EnvWalk::list(const std::string& folder, std::string& record) {
    const Fd opened(::open((folder + "/.").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    if (!opened) {
        note_if_shut(folder);
        return false;
    }
    alignas(dirent64) std::array<char, 4096> block{};
    while (entries_ < bounds_.entries) {
        const auto size = ::getdents64(opened.get(), block.data(), block.size());
        if (size <= 0) return size == 0;
        for (ssize_t at = 0; at < size; ++entries_) {
            const auto* const entry = reinterpret_cast<const dirent64*>(block.data() + at);
            add_to_record(block.data() + at + offsetof(dirent64, d_name), entry->d_type, record);
            at += entry->d_reclen;
        }
    }
    return false;
}

void EnvWalk::take(const std::string& folder, std::string_view record) {
    records_.push_back(record);
    auto names = record.substr(folder.size() + record_gap.size());
    for (auto end = names.find('/'); end != std::string_view::npos && end > 0; end = names.find('/')) {
        const auto name = names.substr(1, end - 1);
        if (names.starts_with('f')) {
            if (found_.paths.size() < limits::env_search_files) found_.paths.insert(join_path(folder, name));
        } else if (waiting_.size() <= bounds_.folders) {  // with that many, the walk stops before it gets here
            if (auto path = join_path(folder, name); is_worth_entering(folder, path))
                waiting_.push_back(std::move(path));
        }
        names.remove_prefix(end + 1);
    }
}

bool EnvWalk::is_worth_entering(std::string_view folder, const std::string& path) const {
    if (path.ends_with("/target/debug") || path.ends_with("/target/release")) return false;  // Cargo's, and vast
    return path != layout_->workspace && (folder != "/" || std::ranges::count(system_folders, path) == 0);
}

void EnvWalk::note_if_shut(const std::string& folder) {
    struct stat status{};
    if (errno == EACCES && ::lstat(folder.c_str(), &status) == 0 && status.st_uid == ::geteuid())
        found_.shut_folders.insert(folder);
}

}  // namespace postern::secrets
