#include "policy/tool_folders.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/private_folder.hpp"

namespace postern {

// An earlier command may have left a link at the path. None of these calls follows one.
void make_tool_folders(const FilePolicy& files) {
    for (const auto& file : files.tool_files) {
        make_private_folder(file.path.parent_path());
        bool made = false;
        if (!file.link_to.empty()) {
            made = ::symlink(file.link_to.c_str(), file.path.c_str()) == 0;
        } else if (file.content.empty()) {
            made = ::mkdir(file.path.c_str(), 0700) == 0;
        } else if (const Fd created{::open(file.path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)}) {
            write_all(created.get(), file.content, file.path.native());
            made = true;
        }
        if (!made && errno != EEXIST) throw_errno("cannot make " + file.path.native());
    }
}

}  // namespace postern
