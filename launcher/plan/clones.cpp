#include "launcher/plan/clones.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "base/limits.hpp"
#include "base/paths/regions.hpp"
#include "launcher/git/records.hpp"
#include "launcher/plan/listing.hpp"

namespace postern::launcher {
namespace {

// Empty unless it has a git folder that the user can write. No command can choose the time of a folder's birth.
std::string clone_record(const std::string& top) {
    struct statx details{};
    const auto folder = top + "/.git";
    if (::statx(AT_FDCWD, folder.c_str(), AT_SYMLINK_NOFOLLOW, STATX_TYPE | STATX_INO | STATX_BTIME, &details) != 0 ||
        !S_ISDIR(details.stx_mode) || ::access(folder.c_str(), W_OK) != 0 ||
        ::access((folder + "/config").c_str(), R_OK) != 0)
        return {};
    return fmt::format("{} {}.{}", details.stx_ino, details.stx_btime.tv_sec, details.stx_btime.tv_nsec);
}

std::string clone_notes(const std::string& state_folder) {
    return state_folder + "/clones";
}

}  // namespace

std::vector<std::string> users_clones(const std::string& workspace, int depth, const std::string& state_folder) {
    std::vector<std::string> tops;
    std::size_t probed = 0;
    for (std::vector<std::string> folders{workspace}; depth > 0; --depth)
        for (const auto& folder : std::exchange(folders, {}))
            for (const auto& [name, type] : list_folder(folder).entries) {
                if (type != EntryType::folder || name == ".git" || ++probed > limits::folders_probed_for_clones)
                    continue;
                auto path = join_path(folder, name);
                (clone_record(path).empty() ? folders : tops).push_back(std::move(path));
            }
    if (!tops.empty() && ::access(clone_notes(state_folder).c_str(), F_OK) == 0) {
        const auto noted = RecordFile(clone_notes(state_folder)).read();
        std::erase_if(tops, [&](const auto& top) { return std::ranges::count(noted, clone_record(top)) > 0; });
    }
    tops.resize(std::min(tops.size(), limits::protected_clones));
    return tops;
}

void note_commands_clone(const std::string& top, const std::string& state_folder) {
    auto record = clone_record(top);
    if (record.empty()) return;
    const RecordFile file(clone_notes(state_folder));
    auto records = file.read();
    if (records.size() >= limits::noted_clones) records.erase(records.begin());
    records.push_back(std::move(record));
    file.write(records);
}

}  // namespace postern::launcher
