#include "base/paths/private_folder.hpp"

#include <sys/stat.h>

#include <cerrno>

#include "base/error.hpp"

namespace postern {

void make_private_folder(const std::filesystem::path& folder) {
    const auto made = [&] { return ::mkdir(folder.c_str(), 0700) == 0 || errno == EEXIST; };
    if (made()) return;
    if (errno == ENOENT && folder.has_relative_path()) {
        make_private_folder(folder.parent_path());
        if (made()) return;
    }
    throw_errno("cannot make the folder " + folder.native());
}

}  // namespace postern
