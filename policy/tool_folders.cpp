#include "policy/tool_folders.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <tuple>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/private_folder.hpp"
#include "policy/layers/layer.hpp"

namespace postern {
namespace {

void overlay_json(boost::json::value& settings, const boost::json::value& changes) {
    if (!settings.is_object() || !changes.is_object()) {
        settings = changes;
        return;
    }
    for (const auto& change : changes.get_object()) overlay_json(settings.get_object()[change.key()], change.value());
}

std::string content_of(const ToolFile& file) {
    std::error_code ignored;
    if (!std::filesystem::is_regular_file(file.copy_of, ignored)) return file.content;
    auto original = read_file(file.copy_of, limits::settings_file);
    if (file.content.empty()) return original;
    boost::system::error_code error;
    auto settings = boost::json::parse(original, error, {}, {.allow_comments = true, .allow_trailing_commas = true});
    if (error) return original;  // the tool itself says what is wrong with it
    overlay_json(settings, boost::json::parse(file.content));
    return boost::json::serialize(settings);
}

bool is_outdated_copy(const ToolFile& file) {
    struct stat copy{};
    struct stat original{};
    if (::stat(file.copy_of.c_str(), &original) != 0 || ::lstat(file.path.c_str(), &copy) != 0) return false;
    return S_ISLNK(copy.st_mode) || std::tie(original.st_ctim.tv_sec, original.st_ctim.tv_nsec) >=
                                        std::tie(copy.st_mtim.tv_sec, copy.st_mtim.tv_nsec);
}

bool is_hidden_or_masked(const std::filesystem::path& file, const Policy& policy) {
    auto covered = values_of(policy.files.hide);
    for (const auto& secret : policy.secrets) covered.push_back(file_of(secret.from));
    for (const auto& origin : policy.withheld_secrets) covered.push_back(file_of(origin.value));
    return std::ranges::any_of(covered, [&](const std::filesystem::path& folder) {
        return !folder.empty() &&
               (is_within(file, folder) || is_within(with_links_resolved(file), with_links_resolved(folder)));
    });
}

// An earlier command may have left a link at the path. None of these calls follows one.
bool make_tool_file(const ToolFile& file) {
    if (!file.link_to.empty()) return ::symlink(file.link_to.c_str(), file.path.c_str()) == 0;
    if (file.content.empty() && file.copy_of.empty()) return ::mkdir(file.path.c_str(), 0700) == 0;
    if (is_outdated_copy(file)) ::unlink(file.path.c_str());
    const auto content = content_of(file);
    const Fd created(::open(file.path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    if (created) write_all(created.get(), content, file.path.native());
    return static_cast<bool>(created);
}

}  // namespace

void make_tool_folders(const Policy& policy) {
    for (auto file : policy.files.tool_files) {
        make_private_folder(file.path.parent_path());
        // A copy would show what the fence covers.
        if (!file.copy_of.empty() && is_hidden_or_masked(file.copy_of, policy)) {
            ::unlink(file.path.c_str());
            file.link_to = file.copy_of;
        }
        if (!make_tool_file(file) && errno != EEXIST) throw_errno("cannot make " + file.path.native());
    }
}

}  // namespace postern
