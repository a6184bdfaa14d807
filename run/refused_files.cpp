#include "run/refused_files.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include <algorithm>
#include <utility>

#include "audit/run_log.hpp"
#include "base/paths/regions.hpp"
#include "base/paths/shortened_path.hpp"
#include "base/shell_words.hpp"
#include "base/text.hpp"

namespace postern::run {
namespace {

constexpr std::size_t files_named_in_a_line = 4;

// Files that were refused for one reason, and have one folder or one fix.
struct FileGroup {
    std::vector<const audit::FileCounts::Entry*> entries;

    bool takes(const RefusedFile& file) const {
        const auto& first = entries.front()->detail;
        return first.access == file.access && first.why == file.why && first.credential == file.credential &&
               (first.fix == file.fix || parent_of(first.path) == parent_of(file.path));
    }
};

// A closed folder counts as read when a write only passes through it.
bool is_on_the_way_to_a_write(const RefusedFile& file, const audit::FileCounts& counts) {
    return file.access == FileAccess::read && std::ranges::any_of(counts.entries, [&](const auto& other) {
               return other.first.access == FileAccess::write && is_within(other.first.path, file.path);
           });
}

std::vector<FileGroup> grouped_files(const audit::Tally& tally) {
    std::vector<FileGroup> groups;
    for (const auto* counts : {&tally.credentials, &tally.files}) {
        for (const auto& [key, entry] : counts->entries) {
            const auto* file = &entry.detail;
            if (is_on_the_way_to_a_write(*file, *counts)) continue;
            const auto found = std::ranges::find_if(groups, [&](const auto& group) { return group.takes(*file); });
            (found == groups.end() ? groups.emplace_back() : *found).entries.push_back(&entry);
        }
    }
    return groups;
}

std::string group_line(const FileGroup& group, const std::string& workspace, const std::string& home) {
    std::vector<std::string> names;
    std::vector<std::string_view> fixes;
    for (const auto* entry : std::span(group.entries).first(std::min(group.entries.size(), files_named_in_a_line))) {
        const auto& file = entry->detail;
        names.push_back((file.setting.empty() ? "" : file.setting + " in ") +
                        shortened_path(file.path, workspace, home));
        if (!file.fix.empty() && std::ranges::count(fixes, file.fix) == 0) fixes.emplace_back(file.fix);
    }
    const auto& first = group.entries.front()->detail;
    auto line =
        fmt::format("refused {} {}", first.access == FileAccess::read ? "reading" : "writing", fmt::join(names, ", "));
    if (group.entries.size() > names.size()) line += fmt::format(" and {} more", group.entries.size() - names.size());
    line += ": " + first.why;
    if (first.process) line += "; asked by " + audit::process_in_brief(*first.process, workspace, home);
    if (!fixes.empty()) line += fmt::format("; fix: {}", fmt::join(fixes, fixes.front().starts_with('-') ? " " : ", "));
    return printable(line) + '\n';
}

// Whether configs/routine-probes.txt has the file in a line that starts with `verb`.
bool is_listed_probe(std::string_view verb, const RefusedFile& file, const std::string& home) {
    const auto in_home = is_within(file.path, home) ? '~' + file.path.substr(home.size()) : file.path;
    const auto subject = fmt::format("{} {}", verb, in_home);
    const auto asker = " by " + (file.process ? shell_line(file.process->command) : "");
    const auto matches = [](std::string_view pattern, const std::string& text) {
        return ::fnmatch(std::string(pattern).c_str(), text.c_str(), 0) == 0;
    };
    return std::ranges::any_of(split_list(routine_probe_files().front().content, '\n'), [&](std::string_view line) {
        const auto by = std::min(line.find(" by "), line.size());
        return matches(line.substr(0, by), subject) && (by == line.size() || matches(line.substr(by), asker));
    });
}

}  // namespace

RefusedFiles::RefusedFiles(audit::AuditLog& log, audit::Tally& tally, std::string home)
    : log_(&log), tally_(&tally), home_(std::move(home)) {}

void RefusedFiles::add(RefusedFile file) {
    const audit::FileKey key{file.path, file.access, file.setting};
    if (is_listed_probe(access_name(file.access), file, home_)) {
        if (file.credential && routine_credentials_.add(key)) audit::log_refused_file(*log_, file, true);
    } else if (file.access == FileAccess::read && !file.credential && is_listed_probe("optional", file, home_)) {
        optional_.add(key, file);
    } else {
        list(std::move(file));
    }
}

void RefusedFiles::add_optional_files() {
    for (auto& [key, entry] : std::exchange(optional_.entries, {})) list(std::move(entry.detail));
}

void RefusedFiles::list(RefusedFile file) {
    audit::FileKey key{file.path, file.access, file.setting};
    auto& counts = file.credential ? tally_->credentials : tally_->files;
    const auto listed = listed_with_fix_.find(file.fix);
    // A flood in one folder must leave room for the others.
    if (listed != listed_with_fix_.end() && listed->second >= limits::refused_files_with_one_fix &&
        file.access == FileAccess::write && file.setting.empty() && !counts.entries.contains(key)) {
        key.path = file.path = std::string(parent_of(file.path));
    }
    if (!counts.add(key, file)) return;
    ++listed_with_fix_[file.fix];
    audit::log_refused_file(*log_, file, false);
}

std::string refused_file_lines(const audit::Tally& tally, const std::string& workspace, const std::string& home) {
    std::string lines;
    std::size_t written = 0;
    auto unnamed = tally.credentials.unlisted + tally.files.unlisted;
    for (const auto& group : grouped_files(tally)) {
        if (written++ < limits::refused_file_lines) {
            lines += group_line(group, workspace, home);
        } else {
            unnamed += group.entries.size();
        }
    }
    if (unnamed > 0) lines += fmt::format("and {} more refused files: see `postern audit --json`\n", unnamed);
    return lines;
}

}  // namespace postern::run
