#include "launcher/plan/closing.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/kernel_files.hpp"
#include "base/text.hpp"

namespace postern::launcher {
namespace {

struct MountedTree {
    std::string_view device;
    std::string root;  // within its file system
    std::string point;
};

// The kernel writes a space as \040.
std::string without_octal_escapes(std::string_view text) {
    std::string plain;
    for (std::size_t at = 0; at < text.size(); ++at) {
        unsigned char letter = text[at];
        if (letter == '\\' && at + 3 < text.size()) {
            std::from_chars(&text[at + 1], &text[at + 3] + 1, letter, 8);
            at += 3;
        }
        plain += static_cast<char>(letter);
    }
    return plain;
}

std::vector<MountedTree> parse_mount_table(std::string_view table) {
    std::vector<MountedTree> trees;
    for (const auto line : split_list(table, '\n'))
        if (const auto fields = split_list(line, ' '); fields.size() > 4)
            trees.push_back({fields[2], without_octal_escapes(fields[3]), without_octal_escapes(fields[4])});
    return trees;
}

// `path`, which lies in `from`, as it would be if `from` were moved to `to`.
std::string moved_path(std::string_view path, std::string_view from, const std::string& to) {
    auto rest = path.substr(from.size());
    if (rest.starts_with('/')) rest.remove_prefix(1);
    return rest.empty() ? to : join_path(to, rest);
}

// The other paths at which mounts show the whole of `folder`.
std::vector<std::string> second_mounts(const std::string& folder, const std::vector<MountedTree>& trees) {
    const MountedTree* holder = nullptr;
    for (const auto& tree : trees)
        if (is_within(folder, tree.point) && (!holder || tree.point.size() >= holder->point.size())) holder = &tree;
    std::vector<std::string> paths;
    if (!holder) return paths;
    const auto inside = moved_path(folder, holder->point, holder->root);
    for (const auto& tree : trees) {
        if (tree.device != holder->device || !is_within(inside, tree.root)) continue;
        auto path = moved_path(inside, tree.root, tree.point);
        if (std::error_code ignored; path != folder && std::filesystem::equivalent(path, folder, ignored))
            paths.push_back(std::move(path));
    }
    return paths;
}

// A service's account may have "/" or /usr/sbin for a home.
bool is_real_home(const Resolved& home) {
    struct stat status{};
    return home.is_folder() && home.path != "/" && ::stat(home.path.c_str(), &status) == 0 &&
           (status.st_uid != 0 || ::geteuid() == 0 || ::access(home.path.c_str(), W_OK) == 0);
}

std::vector<std::string> real_homes(const Homes& homes, Resolver& resolve) {
    std::vector<std::string> paths;
    for (const auto& named : homes.all())
        if (auto home = resolve(named); is_real_home(home)) paths.push_back(std::move(home.path));
    return paths;
}

// The folders in which homes lie side by side. That covers the accounts of a directory service, which /etc/passwd
// lacks, and the host's homes as WSL and the virtual machines of a Mac show them.
std::set<std::string> folders_of_homes(const std::string& own) {
    std::set<std::string> folders{"/home", "/Users", "/mnt/c/Users"};
    for (auto folder = parent_of(own); folder != "/"; folder = parent_of(folder)) {
        const auto name = lowered(folder.substr(folder.rfind('/')));
        if (name == "/home" || name == "/homes" || name == "/users") folders.emplace(folder);
    }
    return folders;
}

std::set<std::string> other_accounts_homes() {
    constexpr unsigned first_person = 1000;
    std::set<std::string> homes{"/root"};
    const auto accounts = read_kernel_file("/etc/passwd");
    for (const auto line : split_list(accounts, '\n')) {
        const auto fields = split_list(line, ':');
        if (fields.size() < 6 || line.ends_with("nologin") || line.ends_with("false")) continue;
        unsigned user = 0;
        std::from_chars(fields[2].data(), fields[2].data() + fields[2].size(), user);
        const std::string home(fields[fields.size() - 2]);
        if (user < first_person || user == ::geteuid() || is_within(home, "/home")) continue;
        // An account may name a folder that all share.
        struct stat status{};
        if (home.starts_with('/') && ::stat(home.c_str(), &status) == 0 && status.st_uid != 0) homes.insert(home);
    }
    return homes;
}

}  // namespace

void close_homes(const FileRequest& request, const Homes& homes, Resolver& resolve, FileLayout& layout) {
    auto& view = layout.view;
    Regions shown;
    for (const auto& path : request.show) shown.mark(layout.places.resolve_unless_redirected(path).native(), true);
    const auto close_unless_asked = [&](const std::string& home) {
        view.mark(home, shown.at(home) || layout.writable.at(home) ? Sight::real : Sight::shut);
    };
    const auto table = read_kernel_file("/proc/self/mountinfo");
    if (table.empty()) throw Error("cannot read /proc/self/mountinfo, to find where else the home folder is mounted");
    const auto trees = parse_mount_table(table);

    const auto close_others = [&](const std::string& named) -> std::vector<std::string> {
        const auto folder = ::access(named.c_str(), X_OK) == 0 ? resolve(named) : Resolved();
        if (!folder.is_folder() || folder.path == "/") return {};
        auto paths = second_mounts(folder.path, trees);
        paths.push_back(folder.path);
        std::ranges::for_each(paths, close_unless_asked);
        return paths;
    };
    for (const auto& named : folders_of_homes(layout.home))
        for (auto& path : close_others(named)) view.folders_of_homes.insert(std::move(path));
    close_others("/run/user");  // whether or not XDG_RUNTIME_DIR is set
    for (const auto& named : other_accounts_homes())
        for (auto& path : close_others(named)) view.other_homes.insert(std::move(path));
    const auto own = real_homes(homes, resolve);
    // The list of credential files goes by path, so these stay closed when the home folder itself is open.
    for (const auto& home : own)
        for (auto& path : second_mounts(home, trees)) {
            view.mark(path, shown.marks().contains(path) ? Sight::real : Sight::shut);
            view.own_homes.push_back(std::move(path));
        }
    std::ranges::for_each(own, close_unless_asked);
    view.own_homes.insert(view.own_homes.end(), own.begin(), own.end());
}

}  // namespace postern::launcher
