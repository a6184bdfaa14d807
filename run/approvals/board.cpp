#include "run/approvals/board.hpp"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/paths/private_folder.hpp"
#include "base/text.hpp"

namespace postern::run {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t most_prompt_bytes = std::size_t{16} << 20;
constexpr std::size_t most_answer_bytes = 64;

// A write lock needs a writable descriptor, so no command can fake one. Each process takes a byte of its own.
Fd open_locked(const fs::path& path) {
    make_private_folder(path.parent_path());
    Fd file(::open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600));
    if (!file) throw_errno("cannot write " + path.native());
    struct flock lock{.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = ::getpid(), .l_len = 1};
    checked(::fcntl(file.get(), F_OFD_SETLK, &lock), "cannot lock " + path.native());
    return file;
}

// Gives no descriptor unless someone holds a lock on the file.
Fd open_if_locked(const fs::path& path) {
    Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW));
    struct flock lock{.l_type = F_RDLCK, .l_whence = SEEK_SET};
    if (::fcntl(file.get(), F_OFD_GETLK, &lock) < 0 || lock.l_type == F_UNLCK) file.reset();
    return file;
}

// An answer is the target of a symbolic link: it appears whole, and only the first one counts.
fs::path answer_path(fs::path question) {
    return question.replace_extension(".answer");
}

void take_down(const fs::path& question) {
    ::unlink(question.c_str());
    ::unlink(answer_path(question).c_str());
}

}  // namespace

fs::path board_folder(const UserFolders& folders) {
    return folders.state / "questions";
}

PostedQuestion::PostedQuestion(const fs::path& folder, const std::string& id, std::string_view prompt)
    : path_(folder /
            fmt::format("{:020}-{}.question", std::chrono::system_clock::now().time_since_epoch().count(), id)) {
    const auto draft = fs::path(path_).replace_extension(".draft");
    try {
        lock_ = open_locked(draft);
        write_all(lock_.get(), prompt, draft.native());
        checked(::rename(draft.c_str(), path_.c_str()), "cannot write " + path_.native());
    } catch (const Error&) {
        ::unlink(draft.c_str());
        throw;
    }
}

PostedQuestion::~PostedQuestion() {
    take_down(path_);
}

std::optional<std::string> PostedQuestion::typed_answer() const {
    std::error_code absent;
    const auto typed = fs::read_symlink(answer_path(path_), absent);
    return absent ? std::nullopt : std::optional(typed.native());
}

std::vector<fs::path> open_questions(const fs::path& folder) {
    std::vector<fs::path> questions;
    std::error_code ignored;
    for (const auto& entry : fs::directory_iterator(folder, ignored)) {
        if (entry.path().extension() != ".question") continue;
        if (!open_if_locked(entry.path())) take_down(entry.path());
        if (prompt_of(entry.path())) questions.push_back(entry.path());
    }
    std::ranges::sort(questions);
    return questions;
}

std::optional<std::string> prompt_of(const fs::path& question) {
    const auto file = open_if_locked(question);
    if (!file || fs::is_symlink(answer_path(question))) return std::nullopt;
    return read_all(file.get(), most_prompt_bytes, question.native());
}

bool give_answer(const fs::path& question, std::string_view typed) {
    if (!open_if_locked(question)) return false;
    // The space keeps an empty line from being an empty target, which is not allowed.
    const auto target = ' ' + printable(trimmed(typed).substr(0, most_answer_bytes));
    if (::symlink(target.c_str(), answer_path(question).c_str()) == 0) return true;
    if (errno != EEXIST) throw_errno("cannot answer in " + question.parent_path().native());
    return false;
}

Fd attend_board(const fs::path& folder) {
    return open_locked(folder / "attended");
}

bool board_is_attended(const fs::path& folder) {
    return static_cast<bool>(open_if_locked(folder / "attended"));
}

}  // namespace postern::run
