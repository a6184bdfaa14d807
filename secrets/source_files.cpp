#include "secrets/source_files.hpp"

#include <algorithm>

#include "base/paths/regions.hpp"
#include "base/paths/temporary_folders.hpp"
#include "launcher/plan/default_paths.hpp"

namespace postern::secrets {
namespace {

namespace fs = std::filesystem;

// Kubernetes writes each version of a volume to a new folder inside it, and points this link there.
bool is_kubernetes_volume(const fs::path& folder) {
    std::error_code ignored;
    return fs::is_symlink(folder / "..data", ignored);
}

bool holds_only(const fs::path& folder, std::span<const fs::path> files) {
    std::error_code error;
    const fs::directory_iterator entries(folder, error);
    return !error && std::ranges::all_of(entries, [&](const auto& entry) {
        return std::ranges::find(files, entry.path()) != files.end();
    });
}

bool is_needed_by_command(const fs::path& folder, const launcher::FileRequest& request) {
    std::error_code ignored;
    const fs::path real = fs::weakly_canonical(folder, ignored);
    const auto is_inside = [&](const fs::path& path) {
        return is_within(fs::weakly_canonical(request.workspace / path, ignored).native(), real.native());
    };
    return is_inside(request.workspace) || is_inside(request.folders.home) ||
           std::ranges::any_of(request.write, is_inside) || std::ranges::any_of(temporary_folders, is_inside);
}

}  // namespace

void hide_source_files(std::span<const policy::SecretSpec> specs, launcher::FileRequest& request) {
    std::vector<fs::path> files;
    for (const policy::SecretSpec& spec : specs) {
        if (const auto* file = std::get_if<policy::FromFile>(&spec.from)) files.push_back(file->path);
    }
    request.hide.insert(request.hide.end(), files.begin(), files.end());
    for (const policy::SecretSpec& spec : specs) {
        const auto* file = std::get_if<policy::FromFile>(&spec.from);
        if (!file) continue;
        const fs::path folder = file->path.parent_path();
        const bool is_renewed = is_kubernetes_volume(folder) || (spec.refresh && holds_only(folder, files));
        if (is_renewed && !is_needed_by_command(folder, request)) request.hide.push_back(folder);
    }
}

}  // namespace postern::secrets
