#include "launcher/protect/config_writes.hpp"

#include <algorithm>
#include <cerrno>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/kernel_files.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "launcher/git/config_edit.hpp"
#include "launcher/protect/held_files.hpp"

namespace postern::launcher {
namespace {

// Empty if it is missing.
Fd open_config(const std::string& path, struct stat& status) {
    Fd file = open_without_links(path, O_RDWR | O_NONBLOCK | O_NOCTTY);
    if (!file && errno == ENOENT) return file;
    if (!file || ::fstat(file.get(), &status) != 0) throw_errno("cannot open " + path);
    if (!S_ISREG(status.st_mode)) throw Error(path + " is not a regular file");
    return file;
}

std::string config_text(const Fd& file, const std::string& path) {
    return file ? read_all(file.get(), limits::settings_file, path) : "";
}

RefusedFile refused_setting(const std::string& path, const std::string& key, std::string why, bool is_copy,
                            const Repository& repository) {
    const auto& layout = repository.layout();
    auto fix = write_option(path, layout);
    if (is_copy) fix = "--show" + fix.substr(fix.find(' ')) + ' ' + fix;
    if (equals_ignoring_case(key, "core.hooksPath")) fix = write_option(repository.git_folder() + "/hooks", layout);
    return {.path = path, .access = FileAccess::write, .setting = key, .why = std::move(why), .fix = std::move(fix)};
}

std::string why_refused(const std::string& key, std::string_view wanted, const SettingRules& rules) {
    const auto widens = [&](const GitSetting& setting) {
        return setting.key == key && rules.header.is_widened_by(setting);
    };
    return std::ranges::any_of(parse_git_config(wanted), widens)
               ? "git outside the fence would send your http.extraHeader to this new host, unless you scope it as "
                 "http.URL.extraHeader"
               : "git outside the fence could run a program by it";
}

// Other folders have files named config too.
bool is_guarded_config(const std::string& path, const Repository& repository) {
    const auto& layout = repository.layout();
    const std::string folder(parent_of(path));
    if (repository.paths().lifted.contains(path) || layout.sight(path) != Sight::real ||
        layout.hidden.at(path + ".lock") || !layout.writable.at(path + ".lock"))
        return false;
    if (repository.paths().git.git_folders.contains(folder)) return !is_within_any(path, repository.paths().own_files);
    Resolver resolve;
    return repository.holds(path) && repository.was_writable(path) &&
           (folder.ends_with("/.git") || is_git_folder(folder, resolve));
}

}  // namespace

GitAnswer replace_config(const std::string& path, Repository& repository, const OpenCopy& open_copy,
                         std::vector<RefusedFile>& refused) {
    if (!is_guarded_config(path, repository)) return {};
    const Fd copy = open_copy(path);
    try {
        struct stat status{};
        const Fd lock = open_config(path + ".lock", status);
        if (!lock) return {};
        const Fd real = open_config(path, status);
        const auto real_text = config_text(real, path);
        const auto seen = copy ? config_text(copy, path) : real_text;
        auto rules = repository.rules_for(std::string(parent_of(path)));
        for (const auto& setting : parse_git_config(real_text)) rules.header.note(setting);
        const auto wanted = config_text(lock, path);
        const ConfigChange change(seen, wanted, rules);
        for (const auto& key : change.refused())
            refused.push_back(
                refused_setting(path, key, why_refused(key, wanted, rules), static_cast<bool>(copy), repository));
        if (!change.refused().empty()) return {true, EPERM};

        const auto result = change.applied_to(real_text);
        auto& journal = repository.journal();
        const bool is_open = repository.was_writable(path);
        // So that the check at the end does not take the user's other settings for the command's.
        if (real && is_open && (!journal.changed_in_any_run(status) || journal.vouches(path, real_text)))
            journal.vouch(path, result);
        if (!real || (is_open && !copy)) {
            overwrite(lock, result, path);
            return {};
        }
        const auto shown = change.applied_to(seen);
        overwrite(real, result, path);
        if (copy) overwrite(copy, shown, path);
        const Fd folder = open_without_links(std::string(parent_of(path)), O_PATH);
        checked(::unlinkat(folder.get(), (path.substr(path.rfind('/') + 1) + ".lock").c_str(), 0), "cannot unlock it");
        return {true};
    } catch (const Error& error) {
        refused.push_back(refused_setting(path, "", error.what(), static_cast<bool>(copy), repository));
        return {true, EPERM};
    }
}

}  // namespace postern::launcher
