#include "gateway/server/memory_limit.hpp"

#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "base/kernel_files.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"

namespace postern::gateway {
namespace {

// The least that `file` says in the group and those above it. "max", or no such file, is no limit.
std::size_t limit_of_group(const std::filesystem::path& mount, std::filesystem::path group, const char* file) {
    std::size_t least = SIZE_MAX;
    for (;; group = group.parent_path()) {
        const std::string text = read_kernel_file(mount / group.relative_path() / file);
        std::size_t limit = SIZE_MAX;
        std::from_chars(text.data(), text.data() + text.size(), limit);
        least = std::min(least, limit);
        if (!group.has_relative_path()) return least;
    }
}

}  // namespace

std::size_t default_buffer_memory(const std::filesystem::path& root) {
    auto limit = static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES)) * ::sysconf(_SC_PAGESIZE);
    const std::string groups = read_kernel_file(root / "proc/self/cgroup");
    const auto mount = root / "sys/fs/cgroup";
    for (const std::string_view line : split_list(groups, '\n')) {
        const std::string_view group = line.substr(std::min(line.find('/'), line.size()));
        if (line.starts_with("0::")) limit = std::min(limit, limit_of_group(mount, group, "memory.max"));
        if (line.find(":memory:") != std::string_view::npos)
            limit = std::min(limit, limit_of_group(mount / "memory", group, "memory.limit_in_bytes"));
    }
    return std::min(limit / 2, limits::buffer_memory_bytes);
}

}  // namespace postern::gateway
