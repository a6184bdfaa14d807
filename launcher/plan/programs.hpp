#pragma once

#include "launcher/plan/home_list.hpp"
#include "launcher/plan/opener.hpp"

namespace postern::launcher {

// Opens the programs that PATH leads to and the command's own, each with its installation.
void open_programs(const FileRequest& request, const HomeList& list, const Opener& opener, FileLayout& layout);

}  // namespace postern::launcher
