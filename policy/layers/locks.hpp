#pragma once

#include <filesystem>

#include "policy/policy.hpp"

namespace postern::policy {

// Throws Error, naming both places, if what a higher layer sets or requests goes beyond `lock`.
void check_within_lock(const Lock& lock, const Policy& higher, const std::filesystem::path& home);

}  // namespace postern::policy
