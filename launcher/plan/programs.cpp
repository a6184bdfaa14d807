#include "launcher/plan/programs.hpp"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/process/outside_program.hpp"
#include "base/text.hpp"
#include "launcher/plan/listing.hpp"

namespace postern::launcher {
namespace {

bool is_bin_folder(std::string_view folder) {
    return folder.ends_with("/bin") || folder.ends_with("/sbin") || folder.ends_with("/shims");
}

class ProgramOpener {
public:
    ProgramOpener(const FileRequest& request, const HomeList& list, const Opener& opener, FileLayout& layout)
        : trusts_caller_(request.trusts_caller),
          parts_(list.words("parts")),
          collections_(list.paths("installations in")),
          opener_(&opener),
          layout_(&layout) {}

    void add_search_folder(const std::string& named) {
        // WSL puts dozens of Windows folders on PATH, and each look at one takes milliseconds.
        if (named.starts_with("/mnt/c/")) return;
        const auto folder = opener_->find(named);
        if (!folder || !folder->is_folder() || layout_->places.reach(folder->path)) return;
        if (!trusts_caller_ && !is_bin_folder(folder->path)) return;
        const bool is_new = !is_program_folder(folder->path);
        const bool is_users = layout_->view.at(folder->path) != Sight::real || is_within(folder->path, layout_->home);
        opener_->open_links(*folder);
        if (!is_new || (!is_users && folder->path != "/usr/local/bin")) return;
        if (is_users && is_bin_folder(folder->path)) add_installation(std::string(parent_of(folder->path)));
        if (is_users) add_package_tree(folder->path);
        // The links of a whole installation lead within it.
        if (is_program_folder(folder->path) || !opener_->open(*folder, Opening::program)) return;
        for (const auto& [name, type] : list_folder(folder->path).entries)
            if (type == EntryType::link) add_program(join_path(folder->path, name));
    }

    void add_program(const std::string& named) {
        const auto file = opener_->find(named);
        if (!file || !file->is_file() || ::access(file->path.c_str(), X_OK) != 0) return;
        // Each link on the way may be a virtual environment's.
        for (const auto& path : file->links)
            if (path != named) add_surroundings(path);
        add_surroundings(file->path);
        opener_->open(*file, Opening::program);
    }

private:
    bool is_program_folder(std::string_view path) const {
        return layout_->view.at(path) == Sight::real &&
               std::ranges::any_of(layout_->view.programs, [&](const auto& open) { return is_within(path, open); });
    }

    bool has(const std::string& folder, std::string_view name) const {
        const auto found = opener_->find(join_path(folder, name));
        return found && found->exists();
    }

    void add_surroundings(const std::string& file) {
        const std::string folder(parent_of(file));
        if (layout_->view.at(folder) == Sight::real || layout_->places.reach(folder) || add_package_tree(folder))
            return;
        if (!is_bin_folder(folder)) {
            if (is_whole_installation(folder)) add_folder(folder);
            return;
        }
        opener_->open(folder, Opening::program);
        add_installation(std::string(parent_of(folder)));
    }

    // A Node.js program loads its neighbours.
    bool add_package_tree(const std::string& folder) {
        constexpr std::string_view tree = "/node_modules";
        const auto at = (folder + '/').find(std::string(tree) + '/');
        if (at != std::string::npos) add_folder(folder.substr(0, at + tree.size()));
        return at != std::string::npos;
    }

    // Not a project, and not a tool's folder such as ~/.fly, where its login lies beside its bin.
    bool is_whole_installation(const std::string& prefix) const {
        const std::string parent(parent_of(prefix));
        const bool is_tools_own =
            parent.ends_with("/.config") || (opener_->is_home(parent) && prefix.at(prefix.rfind('/') + 1) == '.');
        if (!trusts_caller_ || opener_->is_too_wide(prefix) || is_tools_own || has(prefix, ".git") ||
            has(prefix, ".env"))
            return false;
        return std::ranges::any_of(collections_, [&](const auto& folder) { return is_within(parent, folder); }) ||
               std::ranges::any_of(parts_, [&](auto part) { return has(prefix, part); });
    }

    void add_installation(const std::string& prefix) {
        if (opener_->is_home(prefix) || !visited_.insert(prefix).second) return;
        if (is_whole_installation(prefix)) {
            add_folder(prefix);
        } else {
            for (const auto part : parts_) add_folder(join_path(prefix, part));
        }
        if (has(prefix, "pyvenv.cfg")) add_program(prefix + "/bin/python");
    }

    void add_folder(const std::string& folder) {
        if (const auto path = opener_->open(folder, Opening::program)) layout_->view.programs.insert(*path);
    }

    bool trusts_caller_;
    std::vector<std::string_view> parts_;
    std::vector<std::string> collections_;
    const Opener* opener_;
    FileLayout* layout_;
    std::set<std::string> visited_;
};

}  // namespace

void open_programs(const FileRequest& request, const HomeList& list, const Opener& opener, FileLayout& layout) {
    ProgramOpener programs(request, list, opener, layout);
    const char* chosen = std::getenv("PATH");
    const std::string_view search_path = chosen ? chosen : "/usr/bin:/bin";
    for (const auto folder : split_list(search_path, ':'))
        if (folder.starts_with('/')) programs.add_search_folder(std::string(folder));
    opener.open("/proc/self/exe", Opening::program);
    if (!request.trusts_caller || request.command.empty()) return;
    const auto program = find_program(request.command.front(), search_path, layout.workspace);
    if (!program || layout.places.reach(*program)) return;
    programs.add_program(*program);
    if (const auto interpreter = interpreter_of(*program); interpreter.starts_with('/'))
        programs.add_program(interpreter);
}

}  // namespace postern::launcher
