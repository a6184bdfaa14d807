#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "launcher/file_plan.hpp"

namespace postern::launcher {

// The files that send every lookup to the responder on 127.0.0.1. nscd and systemd-resolved are out of reach, like
// all Unix sockets made outside. Where a file is missing, the C library's default does the same.
std::vector<MemoryFile> name_service_files();

// nsswitch.conf with "files dns" for hosts.
std::string with_plain_host_lookup(std::string_view settings);

}  // namespace postern::launcher
