#include "run/tool_files.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <tuple>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/kernel_files.hpp"
#include "base/limits.hpp"
#include "base/paths/path_resolver.hpp"
#include "base/paths/private_folder.hpp"
#include "base/paths/regions.hpp"
#include "policy/layers/layer.hpp"
#include "run/agents/settings_tree.hpp"

namespace postern::run {
namespace {

// An earlier command may have left a link at the path. None of these calls follows one.
void make_if_missing(const policy::ToolFile& file) {
    bool made = false;
    if (!file.link_to.empty()) {
        made = ::symlink(file.link_to.c_str(), file.path.c_str()) == 0;
    } else if (file.content.empty() && file.copy_of.empty()) {
        made = ::mkdir(file.path.c_str(), 0700) == 0;
    } else if (const Fd created{::open(file.path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)}) {
        write_all(created.get(), file.content, file.path.native());
        made = true;
    }
    if (!made && errno != EEXIST) throw_errno("cannot make " + file.path.native());
}

void overlay_json(boost::json::value& settings, const boost::json::value& changes) {
    if (!settings.is_object() || !changes.is_object()) {
        settings = changes;
        return;
    }
    for (const auto& change : changes.get_object()) overlay_json(settings.get_object()[change.key()], change.value());
}

std::string with_json_changes(std::string original, std::string_view changes) {
    if (changes.empty()) return original;
    boost::system::error_code error;
    auto settings = boost::json::parse(original, error, {}, {.allow_comments = true, .allow_trailing_commas = true});
    if (error) return original;  // the tool itself says what is wrong with it
    overlay_json(settings, boost::json::parse(changes));
    return boost::json::serialize(settings);
}

// `file.content` holds the changes, in the file's own format.
std::string with_presets_changes(const std::string& original, const policy::ToolFile& file) try {
    if (file.content.empty() || file.path.extension() != ".toml") return with_json_changes(original, file.content);
    auto settings = parse_settings_tree(file.path, original);
    overlay_json(settings, parse_settings_tree(file.path, file.content));
    return settings_tree_text(file.path, settings);
} catch (const Error&) {
    return original;  // the tool itself says what is wrong with it
}

bool is_outdated_copy(const std::filesystem::path& path, const struct stat& original) {
    struct stat copy{};
    if (::lstat(path.c_str(), &copy) != 0) return false;
    return S_ISLNK(copy.st_mode) || std::tie(original.st_ctim.tv_sec, original.st_ctim.tv_nsec) >=
                                        std::tie(copy.st_mtim.tv_sec, copy.st_mtim.tv_nsec);
}

// `real` has no links. postern's /proc is not the command's.
bool reads_otherwise_inside(const std::filesystem::path& real, const policy::Policy& policy,
                            const launcher::FilePlan& plan) {
    const auto is_source = [&](const policy::SecretSpec& secret) {
        return policy::with_links_resolved(policy::file_of(secret.from)) == real;
    };
    return plan.is_hidden(real) || is_within(real.native(), "/proc") || std::ranges::any_of(policy.secrets, is_source);
}

// Nothing if the filter cannot follow it. Removes an earlier copy that has a credential of the original's, as after
// --show, or placeholders of another run.
std::optional<std::string> filtered_settings(const policy::ToolFile& file, std::string_view text,
                                             const secrets::SettingsFilter& filter) {
    try {
        const auto format = secrets::format_of(file.copy_of.native(), text);
        const auto settings = secrets::read_settings(format, text);
        const auto credentials = filter.credentials_in(text, format, settings);
        const auto earlier = credentials.empty() ? "" : read_settings_file(file.path).value_or("");
        const auto is_in_earlier = [&](std::string_view value) { return earlier.find(value) != std::string::npos; };
        if (std::ranges::any_of(credentials, is_in_earlier) || !filter.vault.find(text).empty())
            ::unlink(file.path.c_str());
        return filter.copy_of(text, format, settings);
    } catch (const Error&) {
        return std::nullopt;
    }
}

void copy_settings_file(policy::ToolFile file, const policy::Policy& policy, const secrets::SettingsFilter& filter,
                        const launcher::FilePlan& plan) {
    const auto real = plan.places().resolve_unless_redirected(file.copy_of);
    struct stat status{};
    if (reads_otherwise_inside(real, policy, plan)) {
        ::unlink(file.path.c_str());
        file.link_to = file.copy_of;
    } else if (const Fd original = open_without_links(real, O_RDONLY | O_NONBLOCK | O_NOCTTY)) {
        if (::fstat(original.get(), &status) != 0 || !S_ISREG(status.st_mode)) return;
        const auto text = read_all(original.get(), limits::settings_file, real.native());
        const auto shown = plan.is_shown(real) ? std::optional(text) : filtered_settings(file, text, filter);
        if (!shown || is_outdated_copy(file.path, status)) ::unlink(file.path.c_str());
        if (shown) {
            file.content = with_presets_changes(*shown, file);
        } else {
            file.link_to = file.copy_of;  // which the fence hides
        }
    } else if (errno != ENOENT) {
        throw_errno("cannot read " + real.native());
    }
    make_if_missing(file);
}

std::optional<std::string> private_copy(const policy::ToolFile& file, const secrets::SettingsFilter& filter) {
    try {
        const auto text = read_settings_file(file.path);
        if (!text) return std::nullopt;
        return with_json_changes(
            filter.copy_of(*text, secrets::Format::json, read_settings(secrets::Format::json, *text)), file.content);
    } catch (const Error&) {
        return file.content;
    }
}

}  // namespace

void make_tool_files(const policy::FilePolicy& files, const WritablePlaces& places) {
    std::filesystem::path folder;
    for (const auto& file : files.tool_files) {
        if (file.path.parent_path() != folder) {
            folder = file.path.parent_path();
            make_private_folder(places.resolve_unless_redirected(folder));
        }
        if (file.copy_of.empty()) make_if_missing(file);
    }
}

void copy_tool_settings(const policy::Policy& policy, const secrets::SettingsFilter& filter,
                        const launcher::FilePlan& plan) {
    for (const auto& file : policy.files.tool_files)
        if (!file.copy_of.empty() && file.copy_of != file.path) copy_settings_file(file, policy, filter, plan);
}

void add_private_copies(const policy::Policy& policy, const secrets::SettingsFilter& filter,
                        const launcher::FilePlan& plan, std::vector<launcher::MemoryFile>& files) {
    for (const auto& file : policy.files.tool_files) {
        const auto masked =
            std::ranges::find(files, file.link_to.empty() ? file.copy_of : file.link_to, &launcher::MemoryFile::path);
        if (std::error_code ignored; !file.link_to.empty()) {
            if (masked == files.end() || std::filesystem::read_symlink(file.path, ignored) == file.link_to) continue;
            ::unlink(file.path.c_str());
            make_if_missing(file);
        } else if (file.copy_of == file.path && masked != files.end()) {
            masked->content = with_json_changes(masked->content, file.content);
        } else if (file.copy_of == file.path && plan.can_read(file.path) && !plan.is_shown(file.path)) {
            if (auto copy = private_copy(file, filter))
                files.push_back({file.path, *std::move(copy), {}, plan.can_write(file.path)});
        }
    }
}

}  // namespace postern::run
