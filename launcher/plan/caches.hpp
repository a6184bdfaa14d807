#pragma once

#include "launcher/plan/home_list.hpp"
#include "launcher/plan/opener.hpp"

namespace postern::launcher {

// Puts the project's private caches in the place of the real ones, and lends them the programs that those hold.
// Makes their folders, unless `request` is only to be described.
void plan_caches(const FileRequest& request, const Homes& homes, const HomeList& list, const Opener& opener,
                 FileLayout& layout);

// Where the real folders show, a cache needs a real one to be mounted on. Those that are missing exist for this run.
void make_places_for_caches(FileLayout& layout);

}  // namespace postern::launcher
