#pragma once

#include <fcntl.h>

#include <string>
#include <string_view>

#include "base/fd.hpp"

namespace postern {

// Fails with ELOOP at any link. With O_PATH | O_NOFOLLOW, the last name may be one. Empty on failure, with errno set.
Fd open_without_links(const std::string& path, int flags, unsigned permissions = 0);

std::string descriptor_path(int descriptor);

// A file under /proc; empty if it cannot be read.
std::string read_kernel_file(const std::string& path);

// Returns false with errno set.
bool write_kernel_file(const std::string& path, std::string_view text, int folder = AT_FDCWD);

// Both ends are close-on-exec.
struct Pipe {
    Pipe();

    Fd out;
    Fd in;
};

}  // namespace postern
