#include "cli/run/site.hpp"

#include "base/error.hpp"
#include "cli/secrets.hpp"

namespace postern {
namespace {

WriteScope scope_of(FileMode mode) {
    switch (mode) {
        case FileMode::workspace_write:
            return WriteScope::workspace;
        case FileMode::full_access:
            return WriteScope::everything;
        case FileMode::read_only:
            break;
    }
    return WriteScope::temporary_folders;
}

}  // namespace

Site Site::here() {
    std::error_code error;
    auto workspace = std::filesystem::current_path(error);
    if (error) throw Error("cannot tell what the current folder is: " + error.message());
    return {UserFolders::from_environment(), std::move(workspace)};
}

WritablePlaces Site::writable_places(const Policy& policy) const {
    std::vector<std::filesystem::path> others;
    for (const auto* list : {&policy.files.write, &policy.files.tool_folders, &policy.requests.write}) {
        for (const auto& path : *list) others.push_back(path.value);
    }
    return {workspace, folders.home, others};
}

FileRequest Site::file_request(const Policy& policy) const {
    FileRequest request{.scope = scope_of(policy.files.mode.value),
                        .workspace = workspace,
                        .folders = folders,
                        .write = values_of(policy.files.write),
                        .scratch = values_of(policy.files.scratch),
                        .state = values_of(policy.files.tool_folders),
                        .hide = values_of(policy.files.hide),
                        .show = values_of(policy.files.show),
                        .sockets = values_of(policy.sockets),
                        .protect = values_of(policy.files.protect),
                        .own_files = policy.policy_files};
    // One policy serves many machines.
    for (const auto& [path, source] : policy.files.write)
        if (!source.starts_with("--")) request.optional.push_back(path);
    protect_secret_sources(policy.secrets, request);
    for (const auto& origin : policy.withheld_secrets) protect_withheld_source(origin.value, request);
    return request;
}

}  // namespace postern
