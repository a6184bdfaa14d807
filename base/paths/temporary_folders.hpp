#pragma once

#include <array>
#include <string_view>

#include "base/paths/path_resolver.hpp"
#include "base/paths/regions.hpp"

namespace postern {

constexpr auto temporary_folders = std::to_array<std::string_view>({"/tmp", "/var/tmp", "/dev/shm"});

// The temporary folders, less a home folder that lies below one. $TMPDIR is not among them: no variable widens a fence.
inline Regions temporary_regions(Resolver& resolve, std::string_view home) {
    Regions regions;
    regions.mark(resolve(home).path, false);
    for (const auto name : temporary_folders)
        if (const auto folder = resolve(name); folder.is_folder()) regions.mark(folder.path, true);
    return regions;
}

}  // namespace postern
