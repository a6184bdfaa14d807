#pragma once

#include <string>
#include <vector>

#include "base/refused_file.hpp"
#include "launcher/git/request.hpp"
#include "launcher/protect/repository.hpp"

namespace postern::launcher {

// git is about to rename PATH.lock to the config file at `path`. Lets that have its effect if only harmless settings
// change, and otherwise adds to `refused`.
GitAnswer replace_config(const std::string& path, Repository& repository, const OpenCopy& open_copy,
                         std::vector<RefusedFile>& refused);

}  // namespace postern::launcher
