#include "policy/layers/project.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/paths/private_folder.hpp"
#include "base/replace_file.hpp"
#include "base/text.hpp"

namespace postern::policy {
namespace {

// A link to nothing counts, so that reading it fails aloud.
bool has_entry(const std::filesystem::path& path) {
    struct stat status{};
    return ::lstat(path.c_str(), &status) == 0;
}

// A file name that is this path's alone, and that a person can recognise.
std::string name_for_folder(const std::filesystem::path& folder) {
    auto name = folder.filename().native().substr(0, 40);
    std::ranges::replace_if(
        name,
        [](char letter) {
            return (to_lower(letter) < 'a' || to_lower(letter) > 'z') && (letter < '0' || letter > '9');
        },
        '_');
    return name + '-' + sha256_hex(folder.native()).substr(0, 32);
}

std::filesystem::path trust_record(const UserFolders& folders, const std::filesystem::path& file) {
    return folders.state / "trust" / name_for_folder(file.parent_path());
}

// The record is this line and then the file as it was.
std::string trust_heading(const std::filesystem::path& file) {
    return fmt::format("postern trust 1 {}\n", printable(file.native()));
}

}  // namespace

std::optional<std::filesystem::path> find_project_policy(const std::filesystem::path& workspace) {
    for (auto folder = workspace;; folder = folder.parent_path()) {
        if (auto file = folder / ".postern.yaml"; has_entry(file)) return file;
        if (!folder.has_relative_path()) return {};
    }
}

void refuse_misnamed(const std::filesystem::path& file, std::span<const std::string> given) {
    const auto twin = std::filesystem::path(file).replace_extension(".yml");
    const auto is_twin = [&](const std::filesystem::path& other) {
        std::error_code ignored;
        return std::filesystem::equivalent(other, twin, ignored);
    };
    if (!has_entry(twin) || is_twin(file) || std::ranges::any_of(given, is_twin)) return;
    throw Error(
        printable(fmt::format("{} would not be read: {} {}", twin.native(),
                              has_entry(file) ? "move its rules into" : "rename it to", file.filename().native())));
}

void refuse_misnamed_project_policy(const std::filesystem::path& workspace, std::span<const std::string> given) {
    for (auto folder = workspace;; folder = folder.parent_path()) {
        const auto file = folder / ".postern.yaml";
        refuse_misnamed(file, given);
        if (has_entry(file) || !folder.has_relative_path()) return;
    }
}

std::string read_project_policy(const std::filesystem::path& file) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(file, ignored)) {
        throw Error(fmt::format("{} is not a regular file", printable(file.native())));
    }
    return read_file(file, limits::policy_bytes);
}

std::optional<std::string> read_policy_if_present(const std::filesystem::path& file) {
    if (!has_entry(file) && (errno == ENOENT || errno == ENOTDIR)) return {};
    return read_file(file, limits::policy_bytes);
}

std::optional<std::string> trusted_content(const UserFolders& folders, const std::filesystem::path& file) {
    const auto record = read_policy_if_present(trust_record(folders, file));
    const auto heading = trust_heading(file);
    if (!record || !record->starts_with(heading)) return {};
    return record->substr(heading.size());
}

void record_trust(const UserFolders& folders, const std::filesystem::path& file, std::string_view content) {
    const auto record = trust_record(folders, file);
    make_private_folder(record.parent_path());
    replace_file(record, trust_heading(file).append(content));
}

bool forget_trust(const UserFolders& folders, const std::filesystem::path& file) {
    const auto record = trust_record(folders, file);
    if (::unlink(record.c_str()) == 0) return true;
    if (errno != ENOENT) throw_errno("cannot remove " + record.native());
    return false;
}

std::filesystem::path project_cache(const UserFolders& folders, const std::filesystem::path& workspace) {
    // A repository of dotfiles in the home folder does not make one project of all below it.
    auto root = workspace;
    while (root.has_relative_path() && root != folders.home && !has_entry(root / ".git")) root = root.parent_path();
    const bool in_repository = root.has_relative_path() && root != folders.home;
    return folders.cache / "projects" / name_for_folder(in_repository ? root : workspace);
}

}  // namespace postern::policy
