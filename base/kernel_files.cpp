#include "base/kernel_files.hpp"

#include <linux/openat2.h>
#include <sys/syscall.h>

#include <array>

#include "base/error.hpp"

namespace postern {

Fd open_without_links(const std::string& path, int flags, unsigned permissions) {
    open_how how{static_cast<unsigned>(flags | O_CLOEXEC), permissions, RESOLVE_NO_SYMLINKS};
    return Fd(static_cast<int>(::syscall(SYS_openat2, AT_FDCWD, path.c_str(), &how, sizeof how)));
}

std::string descriptor_path(int descriptor) {
    return "/proc/self/fd/" + std::to_string(descriptor);
}

std::string read_kernel_file(const std::string& path) {
    const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    std::string text;
    std::array<char, 4096> block{};
    for (ssize_t count = 0; (count = ::read(file.get(), block.data(), block.size())) > 0;)
        text.append(block.data(), count);
    return text;
}

bool write_kernel_file(const std::string& path, std::string_view text, int folder) {
    const Fd file(::openat(folder, path.c_str(), O_WRONLY | O_CLOEXEC));
    return file && ::write(file.get(), text.data(), text.size()) == static_cast<ssize_t>(text.size());
}

Pipe::Pipe() {
    std::array<int, 2> ends{};
    checked(::pipe2(ends.data(), O_CLOEXEC), "cannot make a pipe");
    out.reset(ends[0]);
    in.reset(ends[1]);
}

}  // namespace postern
