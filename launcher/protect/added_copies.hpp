#pragma once

#include <optional>

#include "launcher/protect/repository.hpp"

namespace postern::launcher {

// Names `copy`, which has placeholders for a file's credentials, if git has staged or committed it in the file's place.
// `top` is the working tree that it lies in.
std::optional<HeldFile> check_added_copy(Repository& repository, const MemoryFile& copy, const std::string& top);

}  // namespace postern::launcher
