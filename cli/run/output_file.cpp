#include "cli/run/output_file.hpp"

#include <fcntl.h>

#include <climits>
#include <optional>

#include "base/error.hpp"
#include "cli/command_line.hpp"

namespace postern {
namespace {

std::optional<int> descriptor_named(const std::filesystem::path& path) {
    if (path == "/dev/stdout") return STDOUT_FILENO;
    if (path == "/dev/stderr") return STDERR_FILENO;
    const auto folder = path.parent_path();
    if (folder != "/dev/fd" && folder != "/proc/self/fd") return std::nullopt;
    return static_cast<int>(parse_number(folder, path.filename(), 0, INT_MAX));
}

}  // namespace

Fd open_output(const std::filesystem::path& path, int flags, unsigned permissions, const WritablePlaces& places) {
    const auto descriptor = descriptor_named(path);
    if (!descriptor) return places.open_for_writing(path, flags, permissions);
    const auto problem = "cannot write " + path.native();
    // postern's own descriptors are all close-on-exec.
    if (::fcntl(*descriptor, F_GETFD) != 0 || (::fcntl(*descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY) {
        throw Error(problem + ": postern was not started with that descriptor open for writing");
    }
    return Fd(checked(::fcntl(*descriptor, F_DUPFD_CLOEXEC, 0), problem));
}

}  // namespace postern
