#include "launcher/plan/listing.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <string_view>

#include "base/handle.hpp"
#include "base/limits.hpp"

namespace postern::launcher {
namespace {

EntryType type_of_entry(DIR* folder, const dirent& entry) {
    auto mode = static_cast<mode_t>(DTTOIF(entry.d_type));
    struct stat status{};
    if (entry.d_type == DT_UNKNOWN && ::fstatat(::dirfd(folder), entry.d_name, &status, AT_SYMLINK_NOFOLLOW) == 0)
        mode = status.st_mode;
    if (S_ISLNK(mode)) return EntryType::link;
    return S_ISDIR(mode) ? EntryType::folder : EntryType::file;
}

}  // namespace

Listing list_folder(const std::string& path) {
    Listing listing;
    const Handle<DIR, ::closedir> folder(::opendir(path.c_str()));
    listing.complete = !folder && errno == ENOENT;
    while (folder && listing.entries.size() < limits::listed_names) {
        errno = 0;
        const dirent* entry = ::readdir(folder.get());
        if (!entry) {
            listing.complete = errno == 0;
            break;
        }
        if (const std::string_view name = entry->d_name; name != "." && name != "..")
            listing.entries.push_back({std::string(name), type_of_entry(folder.get(), *entry)});
    }
    return listing;
}

}  // namespace postern::launcher
