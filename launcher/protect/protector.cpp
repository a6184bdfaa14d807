#include "launcher/protect/protector.hpp"

#include <algorithm>
#include <cerrno>
#include <iterator>
#include <optional>

#include "base/error.hpp"
#include "base/kernel_files.hpp"
#include "base/limits.hpp"
#include "base/say.hpp"
#include "launcher/protect/added_copies.hpp"
#include "launcher/protect/checkouts.hpp"
#include "launcher/protect/config_writes.hpp"
#include "launcher/protect/new_repositories.hpp"

namespace postern::launcher {

struct Protector::State {
    explicit State(const FileLayout& layout) : repository(layout) {}

    GitAnswer answer(const GitRequest& request, std::vector<RefusedFile>& refused) {
        const auto folder = Resolver()(parent_of(request.path));
        const auto path = join_path(folder.path, request.path.substr(request.path.rfind('/') + 1));
        if (path.ends_with("/.") || path.ends_with("/..") || path.ends_with('/')) return {};
        using enum GitRequest::Kind;
        switch (request.kind) {
            case note_repository:
                // `git init` makes the folders of a repository that is there already, too.
                if (::access(path.c_str(), F_OK) != 0) note(path, Suspects::all);
                break;
            case note_change:
                note(path, Suspects::changed);
                break;
            case note_signing:
                ++signatures.begun;
                break;
            case note_signature:
                ++signatures.made;
                break;
            case replace_config:
                return launcher::replace_config(path, repository, open_copy, refused);
            case replace_index:
                checkouts->finish(path);
                break;
            case remove_file:
            case remove_named_file:
                return checkouts->remove_file(path, request.kind == remove_named_file);
            case remove_folder:
                return checkouts->remove_folder(path);
            case make_folder:
                return checkouts->make_folder(path);
            case create_file:
                return checkouts->create_file(path);
            case write_file:
                return checkouts->write_file(path, request.content, request.mode);
            case remove_output:
                return remove_from_output(path, static_cast<int>(request.mode));
        }
        return {};
    }

    GitAnswer remove_from_output(const std::string& path, int flags) const {
        if (!repository.layout().removable.contains(path)) return {true, EBUSY};
        const Fd folder = open_without_links(std::string(parent_of(path)), O_PATH);
        const bool is_gone = folder && ::unlinkat(folder.get(), path.substr(path.rfind('/') + 1).c_str(), flags) == 0;
        return {true, is_gone ? 0 : errno};
    }

    void note(const std::string& path, Suspects suspects) {
        if (repository.holds(path) && noted.size() < limits::noted_repositories)
            noted.emplace(parent_of(path), suspects);
    }

    std::string tree_of(const std::string& path) const {
        auto top = is_within(path, repository.top()) ? repository.top() : "";
        for (const auto& tree : repository.paths().git.trees)
            if (is_within(path, tree.top) && tree.top.size() > top.size()) top = tree.top;
        return top;
    }

    // An agent takes a folder there for its worktree, whatever git says.
    void check_listed_trees(NewFiles& files, const std::set<std::string>& checked) const {
        const auto& paths = repository.paths();
        for (const auto& list : paths.tree_lists) {
            const auto folder = join_path(repository.top(), list);
            files.attempt(folder, [&] {
                if (!Resolver()(folder).links.empty()) files.check(folder, "");
                for (const auto& entry : names_in_folder(folder))
                    for (const auto& name : paths.names)
                        if (const auto top = join_path(folder, entry); !checked.contains(join_path(top, name)))
                            files.check(join_path(top, name), top, Suspects::changed);
            });
        }
    }

    void name_added_copies(std::vector<HeldFile>& held) {
        for (const auto& copy : repository.layout().copies) {
            const auto top = tree_of(copy.path);
            if (top.empty() || !repository.layout().stripped.contains(copy.path) || named_copies.contains(copy.path))
                continue;
            if (auto file = check_added_copy(repository, copy, top)) {
                named_copies.insert(copy.path);
                held.push_back(std::move(*file));
            }
        }
    }

    Repository repository;
    std::set<std::string> named_copies;
    OpenCopy open_copy;
    std::optional<Checkouts> checkouts;
    NotedPlaces noted;
    Signatures signatures;
};

Protector::Protector(const FileLayout& layout) : state_(std::make_unique<State>(layout)) {}

Protector::~Protector() {
    try {
        state_->repository.end_run();
    } catch (const std::exception& error) {
        say(error.what());
    }
}

void Protector::begin(std::function<Fd(const std::string&)> open_copy) {
    state_->open_copy = std::move(open_copy);
    state_->checkouts.emplace(state_->repository, state_->open_copy);
    state_->repository.begin_run();
}

GitAnswer Protector::answer(const GitRequest& request) {
    std::vector<RefusedFile> refused;
    GitAnswer answer;
    try {
        errno = 0;
        answer = state_->answer(request, refused);
    } catch (const std::runtime_error&) {
        answer = {request.kind != GitRequest::Kind::note_repository, errno == 0 ? EIO : errno};
    }
    for (auto& file : refused)
        if (on_refusal) on_refusal(std::move(file));
    return answer;
}

Protector::Signatures Protector::ssh_signatures() const {
    return state_->signatures;
}

std::vector<HeldFile> Protector::hold_new_files() {
    auto& repository = state_->repository;
    NewFiles files(repository);
    const auto checked = check_repositories(repository, state_->noted, files);
    for (const auto* paths : {&repository.layout().held_if_new, &files.removed()})
        for (const auto& path : *paths)
            if (!checked.contains(path) && !path.ends_with("/.git") && !path.ends_with("/gitdir"))
                files.check(path, state_->tree_of(path));
    state_->check_listed_trees(files, checked);
    auto held = files.take_held();
    if (state_->checkouts) std::ranges::move(state_->checkouts->take_kept(), std::back_inserter(held));
    state_->name_added_copies(held);
    return held;
}

}  // namespace postern::launcher
