#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/paths/regions.hpp"

namespace postern::launcher {

// What the command finds at a path.
enum class Sight : std::uint8_t {
    real,   // the outside's
    shut,   // "Permission denied"
    cache,  // the project's private cache
};

// Why a path in a closed folder is open.
enum class Opening : std::uint8_t { workspace, named, preset, listed, program, argument, download, settings };

// The closed home folders, what is open in them, and the private caches. All paths are resolved.
struct HomeView {
    // The nearest mark at or above a path decides.
    void mark(std::string_view path, Sight sight) {
        closed.mark(path, sight == Sight::shut);
        cached.mark(path, sight == Sight::cache);
    }

    Sight at(std::string_view path) const {
        if (closed.at(path)) return Sight::shut;
        return cached.at(path) ? Sight::cache : Sight::real;
    }

    Regions closed;
    Regions cached;
    Regions shown;                       // by --show, other than with a whole home folder
    std::vector<std::string> own_homes;  // by each of their paths
    std::set<std::string> other_homes;
    std::set<std::string, std::less<>> folders_of_homes;  // such as /home
    std::set<std::string> outlined;                       // closed, but what is missing in them must say so
    std::map<std::string, std::string> caches;  // where each appears, and the folder that holds it; none: in memory
    std::map<std::string, Opening> opened;
    std::map<Opening, std::size_t> attempts;  // to open one more
    std::set<std::string> programs;           // the folders among them that hold installations
    std::vector<std::string> settings;        // as named, with their links
    std::map<std::string, std::string> variables;
};

}  // namespace postern::launcher
