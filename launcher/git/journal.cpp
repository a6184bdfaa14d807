#include "launcher/git/journal.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <cerrno>
#include <charconv>

#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/paths/path_resolver.hpp"
#include "base/paths/regions.hpp"
#include "base/text.hpp"
#include "launcher/git/object_id.hpp"

// NAME.runs has two records: since when commands have been running, or "idle", and a fingerprint of the branches.
// NAME.tips has "+COMMIT" for the user's and "-COMMIT" for the others. NAME.notes has the rest.
namespace postern::launcher {
namespace {

constexpr std::string_view no_run = "idle";

// Where HEAD, the branches, the remotes' branches and the stash point. Throws Error if there are too many.
class Branches {
public:
    explicit Branches(const std::string& folder) : packed_(folder + "/packed-refs") {
        for (const auto* name : {"/HEAD", "/refs/stash", "/refs/heads", "/refs/remotes"}) add(folder + name);
        for (const auto& name : names_in_folder(folder + "/worktrees"))
            add(fmt::format("{}/worktrees/{}/HEAD", folder, name));
    }

    std::string fingerprint() const {
        struct stat status{};
        auto text = ::stat(packed_.c_str(), &status) == 0 ? file_stamp(status) : "";
        for (const auto& commit : loose_) text += commit;
        return sha256_hex(text);
    }

    std::set<std::string> commits() const {
        auto all = loose_;
        const auto packed = read_regular_file(packed_, limits::git_packed_refs_bytes).value_or("");
        for (const auto line : split_list(packed, '\n'))
            if (const auto id = line.substr(0, line.find(' '));
                is_object_id(id) && !line.substr(id.size()).starts_with(" refs/tags/"))
                all.emplace(id);
        return all;
    }

private:
    void add(const std::string& path) {
        if (++seen_ > limits::git_loose_refs) throw Error("too many branches");
        const Fd file(::open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
        if (!file && errno != ENOENT && errno != ENOTDIR && errno != ELOOP) throw_errno("cannot read " + path);
        if (!file) return;
        std::string text(128, '\0');
        const auto size = ::read(file.get(), text.data(), text.size());
        if (size < 0 && errno == EISDIR)
            for (const auto& name : names_in_folder(path)) add(join_path(path, name));
        text.resize(size > 0 ? static_cast<std::size_t>(size) : 0);
        // git takes upper case too, and whatever follows a space.
        if (auto id = lowered(text.substr(0, text.find_first_of(" \t\r\n"))); is_object_id(id))
            loose_.insert(std::move(id));
    }

    std::string packed_;
    std::set<std::string> loose_;
    std::size_t seen_ = 0;
};

// Each run has a shared lock, of a kind that RecordFile's does not meet.
bool lock_as_running(const Fd& file, short type, int command) {
    struct flock range{.l_type = type, .l_whence = SEEK_SET};
    return ::fcntl(file.get(), command, &range) == 0 && (command != F_OFD_GETLK || range.l_type == F_UNLCK);
}

bool is_only_run(const Fd& file) {
    return lock_as_running(file, F_WRLCK, F_OFD_GETLK);
}

FileTime leading_time(std::string_view text) {
    FileTime time = 0;
    std::from_chars(text.data(), text.data() + text.size(), time);
    return time;
}

std::string vouching_note(const std::string& path, std::string_view content) {
    return fmt::format("own {} {}", sha256_hex(content), path);
}

}  // namespace

Journal::Journal(const std::string& state_folder, std::string git_folder)
    : git_folder_(std::move(git_folder)), files_(join_path(state_folder, sha256_hex(git_folder_))) {}

// After a run that was killed, the file still says that commands are running.
void Journal::begin_run() {
    started_ = file_clock();
    const RecordFile runs(files_ + ".runs");
    if (!runs) return;
    running_.reset(::open((files_ + ".runs").c_str(), O_RDWR | O_CLOEXEC));
    auto records = runs.read();
    const bool was_idle = records.empty() || records.front() == no_run;
    records.resize(2);
    if (was_idle) records[0] = std::to_string(started_);
    busy_since_ = leading_time(records[0]);
    note_tips(was_idle, records[1]);
    runs.write(records);
    if (!lock_as_running(running_, F_RDLCK, F_OFD_SETLK)) throw_errno("cannot lock " + files_ + ".runs");
}

void Journal::end_run() {
    if (!running_) return;
    const RecordFile runs(files_ + ".runs");
    auto records = runs.read();
    records.resize(2);
    if (note_tips(false, records[1]) && is_only_run(running_)) records[0] = no_run;
    runs.write(records);
    running_.reset();
}

// Returns whether it saw them all.
bool Journal::note_tips(bool are_users, std::string& fingerprint) const try {
    const Branches branches(git_folder_);
    auto now = branches.fingerprint();
    if (now == fingerprint) return true;
    const auto commits = branches.commits();
    if (commits.empty()) return true;

    const RecordFile file(files_ + ".tips");
    auto records = file.read();
    std::erase(records, "");
    auto added = commits;
    std::size_t former = 0;
    for (const auto& record : records) former += 1 - added.erase(record.substr(1));
    std::erase_if(records, [&](const auto& record) {
        const bool goes = former > limits::git_former_tips && !commits.contains(record.substr(1));
        if (goes) --former;
        return goes;
    });
    for (const auto& commit : added) records.push_back((are_users ? '+' : '-') + commit);
    file.write(records);
    fingerprint = std::move(now);
    return true;
} catch (const Error&) {
    return false;
}

std::vector<Tip> Journal::tips() const {
    std::vector<Tip> tips;
    for (const auto& record : RecordFile(files_ + ".tips").read())
        if (!record.empty()) tips.push_back({record.substr(1), record.front() == '+'});
    return tips;
}

std::vector<Tip> Journal::present_tips() const try {
    const RecordFile runs(files_ + ".runs");
    const auto records = runs.read();
    const bool is_idle = runs && (records.empty() || records.front() == no_run);
    auto all = tips();
    auto added = Branches(git_folder_).commits();
    for (const auto& tip : all) added.erase(tip.commit);
    for (const auto& commit : added) all.push_back({commit, is_idle});
    return all;
} catch (const Error&) {
    return {};
}

void Journal::add_note(const std::string& note) const {
    const RecordFile file(files_ + ".notes");
    if (!file) throw Error(fmt::format("cannot write {}.notes", files_));
    auto records = file.read();
    std::erase(records, note);
    records.push_back(note);
    auto oldest = records.end();
    for (std::size_t size = 0; oldest != records.begin() && size < limits::git_notes_bytes; size += oldest->size())
        --oldest;
    records.erase(records.begin(), oldest);
    file.write(records);
}

std::vector<std::string> Journal::notes() const {
    const auto path = files_ + ".notes";
    return ::access(path.c_str(), F_OK) == 0 ? RecordFile(path).read() : std::vector<std::string>();
}

void Journal::vouch(const std::string& path, std::string_view content) const {
    add_note(vouching_note(path, content));
}

bool Journal::vouches(const std::string& path, std::string_view content) const {
    return std::ranges::count(notes(), vouching_note(path, content)) > 0;
}

void Journal::note_removal(const std::string& path) const {
    add_note(fmt::format("{} removed {}", file_clock(), path));
}

std::set<std::string> Journal::removals() const {
    std::set<std::string> paths;
    for (const auto& note : notes())
        if (const auto time = leading_time(note); time > 0 && time >= started_)
            paths.insert(note.substr(std::min(note.find('/'), note.size())));
    return paths;
}

}  // namespace postern::launcher
