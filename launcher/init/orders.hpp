#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "launcher/fence.hpp"
#include "launcher/kernel/namespaces.hpp"
#include "launcher/plan/mount_list.hpp"

namespace postern::launcher {

// All that the fence's first process is told. It holds nothing that the command may not see.
struct Orders {
    std::vector<std::string> arguments;
    Environment environment;
    std::string workspace;
    MountList files;
    std::vector<std::string> writable;
    std::vector<std::string> sockets;
    std::vector<int> hidden_descriptors;
    std::vector<std::uint16_t> forward_ports;
    std::optional<Guest> guest;
    bool own_group = false;
    std::optional<Caller> caller;
    std::string inner_program;
    std::vector<std::string> movable;  // protected, but git may ask to change them
    std::vector<std::string> removable;
    bool watches_reads = false;  // which slows every open, so only where nothing else would see a refusal

    auto fields(auto& archive) {
        return archive(movable, removable, arguments, environment, workspace, files, writable, sockets,
                       hidden_descriptors, forward_ports, guest, own_group, caller, inner_program, watches_reads);
    }
};

// Also writes the memory files, straight into the fence's `staging`.
Orders write_orders(const FilePlan& plan, const FenceSpec& spec, const Fd& staging);

}  // namespace postern::launcher
