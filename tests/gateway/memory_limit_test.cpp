#include "gateway/server/memory_limit.hpp"

#include <doctest/doctest.h>
#include <unistd.h>

#include <fstream>

namespace postern::gateway {

TEST_CASE("a gateway buffers half of the tightest limit on its control group or one above it") {
    const auto root = std::filesystem::temp_directory_path() / ("postern-groups-" + std::to_string(::getpid()));
    const auto put = [&](const char* name, const char* text) {
        std::filesystem::create_directories((root / name).parent_path());
        std::ofstream(root / name) << text;
    };
    put("proc/self/cgroup", "0::/pods/gateway\n");
    put("sys/fs/cgroup/pods/gateway/memory.max", "max\n");
    put("sys/fs/cgroup/pods/memory.max", "200000000\n");
    CHECK(default_buffer_memory(root) == 100000000);

    put("proc/self/cgroup", "5:cpu:/\n4:memory:/docker/abc\n");
    put("sys/fs/cgroup/memory/memory.limit_in_bytes", "100000000\n");
    CHECK(default_buffer_memory(root) == 50000000);
    std::filesystem::remove_all(root);
}

}  // namespace postern::gateway
