#pragma once

#include <string_view>

#include "launcher/plan/default_paths.hpp"
#include "launcher/plan/regions.hpp"
#include "launcher/plan/resolver.hpp"

namespace postern::launcher {

// The temporary folders, less a home folder that lies below one. $TMPDIR is not among them: no variable widens a fence.
inline Regions temporary_regions(Resolver& resolve, std::string_view home) {
    Regions regions;
    regions.mark(resolve(home).path, false);
    for (const auto name : default_paths::temporary)
        if (const auto folder = resolve(name); folder.is_folder()) regions.mark(folder.path, true);
    return regions;
}

}  // namespace postern::launcher
