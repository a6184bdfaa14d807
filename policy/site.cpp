#include "policy/site.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace postern::policy {
Site Site::here() {
    std::error_code error;
    auto workspace = std::filesystem::current_path(error);
    if (error) throw Error("cannot tell what the current folder is: " + error.message());
    return {UserFolders::from_environment(), std::move(workspace)};
}

WritablePlaces Site::writable_places(const Policy& policy) const {
    WritablePlaces places(workspace, folders, writable_paths(policy));
    const auto value = &PathList::value_type::value;
    for (const auto& file : policy.agent_preset.files)
        if (file.path.is_absolute() && std::ranges::count(policy.files.protect, file.path, value) > 0)
            places.accept_users_link(file.path);
    return places;
}

std::vector<std::filesystem::path> writable_paths(const Policy& policy) {
    std::vector<std::filesystem::path> paths;
    for (const auto* list : {&policy.files.write, &policy.files.tool_folders, &policy.requests.write}) {
        for (const auto& path : *list) paths.push_back(path.value);
    }
    return paths;
}

}  // namespace postern::policy
