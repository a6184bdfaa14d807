#include "launcher/calls/git_calls.hpp"

#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <memory>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/kernel_files.hpp"
#include "base/limits.hpp"
#include "base/paths/regions.hpp"
#include "base/text.hpp"

namespace postern::launcher {
namespace {

// git checks a file out with exactly these. Nearly every other program adds O_CLOEXEC, and so is not slowed.
constexpr std::uint32_t checkout_flags = O_WRONLY | O_CREAT | O_EXCL;

// git writes a protected file to memory, at this descriptor. A filter can tell the fstat() or close() that says
// the file is whole from all others only by the number.
constexpr std::uint32_t draft_descriptor = 1000;
constexpr std::size_t most_drafts = 64;

std::string_view last_name(std::string_view path) {
    path = path.substr(0, path.find_last_not_of('/') + 1);
    return path.substr(path.rfind('/') + 1);
}

bool makes_repository(std::string_view name) {
    return name == ".git" || name == "refs";
}

std::string git_subcommand(const Call& call) {
    const auto line = read_kernel_file(fmt::format("/proc/{}/cmdline", call.thread()));
    const auto words = split_list(line, '\0');
    for (std::size_t index = 1; index < words.size(); index += words[index] == "-c" || words[index] == "-C" ? 2 : 1)
        if (!words[index].starts_with('-')) return std::string(words[index]);
    return {};
}

// Where a call has a path: its argument, and whether the one before is a folder's descriptor.
struct PathInCall {
    std::size_t index = 0;
    bool has_folder = false;
};

constexpr PathInCall plain_path{0, false};
constexpr PathInCall path_at_folder{1, true};

class GitCalls {
public:
    GitCalls(std::vector<std::string> movable, AskPostern ask) : movable_(std::move(movable)), ask_(std::move(ask)) {}

    bool moves_files() const { return !movable_.empty(); }

    Answer rename(const Call& call, PathInCall from, PathInCall to) const {
        const auto target = call.path_argument(to.index).value_or("");
        const auto name = last_name(target);
        if (makes_repository(name)) return ask(call, GitRequest::Kind::note_repository, whole_path(call, to, target));
        const bool is_index = name == "index" && moves_files();
        if (!is_index && name != "config" && name != "config.worktree") return Answer::proceed();
        if (call.path_argument(from.index) != target + ".lock") return Answer::proceed();
        return ask(call, is_index ? GitRequest::Kind::replace_index : GitRequest::Kind::replace_config,
                   whole_path(call, to, target));
    }

    Answer make_folder(const Call& call, PathInCall where) const {
        const auto path = call.path_argument(where.index).value_or("");
        if (makes_repository(last_name(path)))
            return ask(call, GitRequest::Kind::note_repository, whole_path(call, where, path));
        return moves_files() ? ask(call, GitRequest::Kind::make_folder, movable_path(call, where, path))
                             : Answer::proceed();
    }

    void observe_write(const Call& call) const {
        const auto path = '/' + call.path_argument(1).value_or("");
        if (last_name(path).starts_with(".git_signing_buffer_tmp"))
            ask(call, path.ends_with(".sig") ? GitRequest::Kind::note_signature : GitRequest::Kind::note_signing,
                "/tmp");
        // Shows where to look at the end, in a repository of the user's that lies too deep to be found.
        for (const auto* ending : {"/.git/config", "/.git/commondir", "/.git/hooks/"})
            if (const auto at = path.rfind(ending); at != std::string::npos && !path.ends_with(".sample"))
                ask(call, GitRequest::Kind::note_change, whole_path(call, path_at_folder, path.substr(1, at + 4)));
    }

    Answer remove(const Call& call, PathInCall where, bool is_folder) const {
        const auto path = movable_path(call, where, call.path_argument(where.index).value_or(""));
        if (is_folder || path.empty()) return ask(call, GitRequest::Kind::remove_folder, path);
        return ask(call,
                   git_subcommand(call) == "rm" ? GitRequest::Kind::remove_named_file : GitRequest::Kind::remove_file,
                   path);
    }

    Answer create(const Call& call) {
        const auto path = movable_path(call, path_at_folder, call.path_argument(1).value_or(""));
        if (path.empty() || call.descriptor(draft_descriptor)) return Answer::proceed();
        if (const auto answer = ask(call, GitRequest::Kind::create_file, path); answer.proceeds || answer.error != 0)
            return answer;
        Fd content(checked(::memfd_create("draft", MFD_CLOEXEC), "memfd_create"));
        if (!call.set_descriptor(draft_descriptor, content)) return Answer::fail(EMFILE);
        if (drafts_.size() >= most_drafts) drafts_.erase(drafts_.begin());
        drafts_[call.thread()] = {path, std::move(content), static_cast<unsigned>(call.argument(3))};
        return Answer::succeed(draft_descriptor);
    }

    // git notes the status of what it wrote, to see later whether that has changed. So it gets the real file's.
    Answer finish_draft(const Call& call) {
        const auto found = drafts_.find(call.thread());
        if (found == drafts_.end()) return Answer::proceed();
        const auto draft = std::move(drafts_.extract(found).mapped());
        call.will_take_long();
        checked(::lseek(draft.content.get(), 0, SEEK_SET), "lseek");
        const auto answer = ask_({GitRequest::Kind::write_file, draft.path,
                                  read_all(draft.content.get(), limits::settings_file, draft.path), draft.mode});
        if (answer.error != 0) return Answer::fail(answer.error);
        if (const Fd real = open_without_links(draft.path, O_RDONLY | O_NONBLOCK);
            real && is_regular_file(std::filesystem::path(draft.path)))
            call.set_descriptor(draft_descriptor, real);
        return Answer::proceed();
    }

private:
    struct Draft {
        std::string path;
        Fd content;
        unsigned mode = 0;
    };

    static std::string whole_path(const Call& call, PathInCall where, const std::string& path) {
        const int folder = where.has_folder ? call.int_argument(where.index - 1) : AT_FDCWD;
        return call.absolute(folder, path).value_or("");
    }

    // Empty unless git names a protected path, or a folder above one.
    std::string movable_path(const Call& call, PathInCall where, const std::string& named) const {
        auto path = std::filesystem::path(whole_path(call, where, named)).lexically_normal().native();
        if (path.ends_with('/')) path.pop_back();
        const auto meets = [&](const std::string& root) { return is_within(path, root) || is_within(root, path); };
        const bool matters = !path.empty() && std::ranges::any_of(movable_, meets) &&
                             read_kernel_file(fmt::format("/proc/{}/comm", call.thread())) == "git\n";
        return matters ? path : "";
    }

    Answer ask(const Call& call, GitRequest::Kind kind, const std::string& path) const {
        if (path.empty()) return Answer::proceed();
        call.will_take_long();
        const auto answer = ask_({kind, path});
        if (!answer.handled) return Answer::proceed();
        return answer.error == 0 ? Answer::succeed() : Answer::fail(answer.error);
    }

    std::vector<std::string> movable_;
    AskPostern ask_;
    std::map<pid_t, Draft> drafts_;
};

void pass_on_checkouts(CallService& calls, const std::shared_ptr<GitCalls>& git) {
    // rm -r goes by folders' descriptors, and is spared.
    calls.decide({.number = SYS_unlinkat, .equals = static_cast<std::uint32_t>(AT_FDCWD)}, [git](const Call& call) {
        return git->remove(call, path_at_folder, (call.int_argument(2) & AT_REMOVEDIR) != 0);
    });
#ifdef SYS_unlink
    calls.decide({SYS_unlink}, [git](const Call& call) { return git->remove(call, plain_path, false); });
    calls.decide({SYS_rmdir}, [git](const Call& call) { return git->remove(call, plain_path, true); });
#endif
    calls.decide({.number = SYS_openat, .argument = 2, .equals = checkout_flags},
                 [git](const Call& call) { return git->create(call); });
    for (const long number : {SYS_fstat, SYS_newfstatat, SYS_close})
        calls.decide({.number = number, .equals = draft_descriptor},
                     [git](const Call& call) { return git->finish_draft(call); });
}

}  // namespace

void pass_on_git_calls(CallService& calls, std::vector<std::string> movable, AskPostern ask) {
    const auto git = std::make_shared<GitCalls>(std::move(movable), std::move(ask));
    const auto rename_at = [git](const Call& call) { return git->rename(call, path_at_folder, {3, true}); };
    calls.decide({SYS_renameat2}, rename_at);
    calls.decide({SYS_mkdirat}, [git](const Call& call) { return git->make_folder(call, path_at_folder); });
#ifdef SYS_renameat
    calls.decide({SYS_renameat}, rename_at);
#endif
#ifdef SYS_rename
    calls.decide({SYS_rename}, [git](const Call& call) { return git->rename(call, plain_path, {1, false}); });
    calls.decide({SYS_mkdir}, [git](const Call& call) { return git->make_folder(call, plain_path); });
#endif
    calls.observe({SYS_openat, 2, O_WRONLY | O_RDWR | O_CREAT}, [git](const Call& call) { git->observe_write(call); });
    if (git->moves_files()) pass_on_checkouts(calls, git);
    calls.if_unavailable("git cannot change its settings or protected files");
}

}  // namespace postern::launcher
