#include "policy/site.hpp"

#include "base/error.hpp"

namespace postern::policy {
Site Site::here() {
    std::error_code error;
    auto workspace = std::filesystem::current_path(error);
    if (error) throw Error("cannot tell what the current folder is: " + error.message());
    return {UserFolders::from_environment(), std::move(workspace)};
}

WritablePlaces Site::writable_places(const Policy& policy) const {
    return {workspace, folders, writable_paths(policy)};
}

std::vector<std::filesystem::path> writable_paths(const Policy& policy) {
    std::vector<std::filesystem::path> paths;
    for (const auto* list : {&policy.files.write, &policy.files.tool_folders, &policy.requests.write}) {
        for (const auto& path : *list) paths.push_back(path.value);
    }
    return paths;
}

}  // namespace postern::policy
