#pragma once

#include <optional>
#include <string>

#include "launcher/plan/layout.hpp"

namespace postern::launcher {

// Renames `path` if it has come into being, or the link that now stands on the way to it.
std::optional<HeldFile> hold_if_new(const std::string& path, const FileLayout& layout);

}  // namespace postern::launcher
