#pragma once

#include <optional>
#include <string>
#include <vector>

#include "launcher/plan/layout.hpp"

namespace postern::launcher {

// `path` is resolved.
std::optional<WhyHidden> explain_hidden(const std::string& path, const FileLayout& layout);

std::vector<ViewLine> describe_view(const FileLayout& layout);

}  // namespace postern::launcher
