#pragma once

#include <concepts>
#include <filesystem>
#include <functional>
#include <map>
#include <string>
#include <string_view>

// Paths here are absolute and resolved, with no slash at the end.
namespace postern {

// Whether `path` is `folder` or lies below it.
bool is_within(std::string_view path, std::string_view folder);

// The same by spelling alone, for paths that may end in a slash.
template <std::same_as<std::filesystem::path> Path>
bool is_within(const Path& path, const Path& folder) {
    return is_within(std::string_view(path.native()), (folder.has_filename() ? folder : folder.parent_path()).native());
}

// The parent of "/" is "/".
std::string_view parent_of(std::string_view path);

// `path` itself if it is absolute.
std::string join_path(std::string_view folder, std::string_view path);

// A yes or no for every path: the nearest mark at or above it decides, and without one it is no.
class Regions {
public:
    void mark(std::string_view path, bool value) { marks_.insert_or_assign(std::string(path), value); }
    bool at(std::string_view path) const;
    bool above(std::string_view path) const { return path != "/" && at(parent_of(path)); }

    // Parents come before their children.
    const std::map<std::string, bool, std::less<>>& marks() const { return marks_; }

private:
    std::map<std::string, bool, std::less<>> marks_;
};

}  // namespace postern
