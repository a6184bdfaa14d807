#pragma once

#include <sys/socket.h>
#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace postern {

// What a process says of itself. It can lie, so this is a hint for people and no verdict may rest on it.
struct ProcessInfo {
    using Words = std::vector<std::string>;

    Words command;
    std::string cwd;
    std::vector<Words> parents;  // their commands, nearest first

    auto fields(auto& archive) { return archive(command, cwd, parents); }
};

struct ConnectionEnds {
    sockaddr_storage client{};
    sockaddr_storage server{};
    bool is_udp = false;
};

// `proc` is the folder of a procfs. Process 1 is not listed as a parent. No result if the process is gone.
std::optional<ProcessInfo> read_process(int proc, pid_t process);

}  // namespace postern
