#include "secrets/logins/login_folders.hpp"

#include <algorithm>
#include <array>

#include "launcher/plan/layout.hpp"

namespace postern::secrets {
namespace {

// The workspace, the home folder, ~/.config and the like are many programs', and must stay the real ones.
bool is_tools_own_folder(const std::string& folder, const launcher::FileLayout& layout) {
    const auto holds = [&](const char* name) { return is_within(join_path(layout.home, name), folder); };
    return !is_within(layout.workspace, folder) && !is_within(folder, layout.workspace) && parent_of(folder) != "/" &&
           folder != "/var/tmp" && folder != "/dev/shm" && layout.sight(folder) != launcher::Sight::cache &&
           std::ranges::none_of(std::array{".config", ".cache", ".local/share", ".local/state"}, holds);
}

}  // namespace

LoginFolders logins_by_folder(const policy::Policy& policy, const launcher::FilePlan& plan) {
    LoginFolders folders;
    const auto add = [&](const std::filesystem::path& file) { folders[file.parent_path()].insert(file.filename()); };
    Resolver resolve;
    for (const auto& spec : policy.secrets) {
        const auto named = policy::file_of(spec.from);
        if (!spec.token_url || !std::holds_alternative<policy::FromMaskedFile>(spec.from)) continue;
        // Either may be a link. A preset whose folder is closed gives its tool another.
        const auto in_real_folder = join_path(resolve(named.parent_path().native()).path, named.filename().native());
        for (const auto& file : {in_real_folder, resolve(named.native()).path})
            if (!spec.optional || plan.can_read(parent_of(file))) add(file);
    }
    // Claude Code replaces this one at each renewal, whether or not the run uses it. In a preset's own folder it may
    // yet appear.
    for (const auto& [path, hidden] : plan.layout().hidden.marks()) {
        if (!hidden || !path.ends_with("/.credentials.json") ||
            plan.layout().sight_above(path) != launcher::Sight::real)
            continue;
        const auto is_its_folder = [&, folder = parent_of(path)](const auto& state) {
            return resolve(state.value.native()).path == folder;
        };
        if (resolve(path).is_file() || std::ranges::any_of(policy.files.tool_folders, is_its_folder)) add(path);
    }
    std::erase_if(folders, [&](const auto& each) { return !is_tools_own_folder(each.first, plan.layout()); });
    return folders;
}

std::vector<launcher::FolderMirror> mirror_login_folders(const policy::Policy& policy, launcher::FilePlan& plan,
                                                         std::vector<launcher::MemoryFile>& files) {
    std::vector<launcher::FolderMirror> mirrors;
    Resolver resolve;
    for (const auto& [folder, logins] : logins_by_folder(policy, plan)) {
        std::set<std::string> states;
        for (const auto& file : policy.files.tool_files)
            if (file.path.extension() == ".json" && resolve(file.path.parent_path().native()).path == folder)
                states.insert(file.path.filename());
        mirrors.emplace_back(folder, logins, std::move(states), plan, files);
    }
    return mirrors;
}

}  // namespace postern::secrets
