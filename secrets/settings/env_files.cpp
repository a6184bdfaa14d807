#include "secrets/settings/env_files.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <span>

#include "base/limits.hpp"
#include "launcher/plan/wording.hpp"
#include "secrets/settings/env_walk.hpp"
#include "secrets/settings/memo.hpp"

namespace postern::secrets {
namespace {

// To list fewer entries again is quicker than to save their records.
constexpr std::size_t entries_worth_saving = 200;

class EnvSearch {
public:
    EnvSearch(const launcher::FileLayout& layout, const std::filesystem::path& state)
        : layout_(&layout),
          near_(state, "near folders " + layout.workspace),
          far_(state, "far folders " + layout.workspace),
          walk_(layout) {}

    EnvFiles run() {
        load(near_);
        auto& found = walk_.found();
        const bool is_whole = walk_.run({limits::env_near_folders, limits::env_near_entries}).empty();
        const auto now = launcher::file_clock();
        if (!is_whole && (now < searched_at_ || now >= due_at_)) return search_all();
        if (!is_whole) add_earlier_finds();
        if (walk_.listed_entries() >= entries_worth_saving || found.paths != earlier_.paths) save_near();
        if (!is_whole && found.gap.empty()) {
            const auto age = std::chrono::ceil<std::chrono::seconds>(std::chrono::nanoseconds(now - searched_at_));
            found.gap = fmt::format("far folders were searched for .env files {} s ago", age.count());
        }
        return std::move(found);
    }

private:
    // A walk's records start with a slash, and the others with a letter that tells their kind.
    void load(const Memo& memo) {
        for (auto& record : memo.read()) {
            const auto read_time = [&](launcher::FileTime& time) {
                std::from_chars(record.data() + 1, record.data() + record.size(), time);
            };
            if (record.starts_with('F')) earlier_.paths.insert(record.substr(1));
            if (record.starts_with('S')) earlier_.shut_folders.insert(record.substr(1));
            if (record.starts_with('G')) earlier_.gap = record.substr(1);
            if (record.starts_with('A')) read_time(searched_at_);
            if (record.starts_with('D')) read_time(due_at_);
            if (record.starts_with('/')) walk_.learn(std::move(record));
        }
    }

    std::size_t near_count() const { return std::min(walk_.records().size(), limits::env_near_folders); }

    void save_near() {
        const auto near = std::span(walk_.records()).first(near_count());
        std::vector<std::string> records(near.begin(), near.end());
        for (const auto& path : walk_.found().paths) records.push_back('F' + path);
        for (const auto& path : walk_.found().shut_folders) records.push_back('S' + path);
        records.insert(records.end(),
                       {'G' + walk_.found().gap, fmt::format("A{}", searched_at_), fmt::format("D{}", due_at_)});
        near_.write(std::move(records));
    }

    // So a command gains nothing by making more folders than the next search can get through.
    void add_earlier_finds() {
        auto& found = walk_.found();
        found.paths.insert(earlier_.paths.begin(), earlier_.paths.end());
        found.shut_folders.insert(earlier_.shut_folders.begin(), earlier_.shut_folders.end());
        found.gap = earlier_.gap;
    }

    EnvFiles search_all() {
        const auto start = std::chrono::steady_clock::now();
        const bool was_changed = walk_.listed_entries() > 0;
        searched_at_ = launcher::file_clock();
        load(far_);
        if (const auto stop = walk_.run({limits::env_all_folders, limits::env_all_entries}); !stop.empty()) {
            std::erase_if(earlier_.paths,
                          [](const auto& path) { return ::access(path.c_str(), F_OK) != 0 && errno == ENOENT; });
            earlier_.shut_folders.clear();
            earlier_.gap = fmt::format("too large to search for .env files, so any in {} or as deep may be readable",
                                       launcher::short_path(stop, *layout_));
            add_earlier_finds();
        }
        if (was_changed || walk_.listed_entries() > 0) {
            const auto far = std::span(walk_.records()).subspan(near_count());
            far_.write({far.begin(), far.end()});
        }
        const std::chrono::nanoseconds pause =
            (std::chrono::steady_clock::now() - start) * limits::env_search_pause_factor;
        due_at_ = searched_at_ + std::min<std::chrono::nanoseconds>(pause, limits::env_search_longest_pause).count();
        save_near();
        return std::move(walk_.found());
    }

    const launcher::FileLayout* layout_;
    Memo near_;
    Memo far_;
    EnvWalk walk_;
    EnvFiles earlier_;
    launcher::FileTime searched_at_ = 0;  // all of it
    launcher::FileTime due_at_ = 0;
};

}  // namespace

EnvFiles find_env_files(const launcher::FileLayout& layout, const std::filesystem::path& state) {
    return EnvSearch(layout, state).run();
}

}  // namespace postern::secrets
