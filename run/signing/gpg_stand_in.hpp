#pragma once

#include <sys/un.h>

#include <string>
#include <vector>

#include "base/fd.hpp"

namespace postern::run {

// Has the path of the Signer's socket.
inline constexpr const char* signer_variable = "POSTERN_SIGNER";

// Inside the fence, as git's gpg.program: has the Signer run gpg, and returns its exit code. Throws Error.
int run_as_gpg(const std::vector<std::string>& arguments);

sockaddr_un unix_address(const std::string& path);

// Empty on failure.
Fd connect_to_socket(const std::string& path);

}  // namespace postern::run
