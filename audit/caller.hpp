#pragma once

#include <functional>
#include <optional>
#include <utility>

#include "base/json_writer.hpp"
#include "base/process/process_info.hpp"

namespace postern::audit {

// Gives the process at the other end of an accepted socket, fit to be shown: masked and bounded.
using ProcessFinder = std::function<std::optional<ProcessInfo>(int socket)>;

// Whoever made one connection. Finding out is slow, so it is done only when asked, and once.
class Caller {
public:
    Caller() = default;
    Caller(const ProcessFinder& find, int socket) : find_(find ? &find : nullptr), socket_(socket) {}

    const std::optional<ProcessInfo>& process() {
        if (const auto* find = std::exchange(find_, nullptr)) process_ = (*find)(socket_);
        return process_;
    }

private:
    const ProcessFinder* find_ = nullptr;
    int socket_ = -1;
    std::optional<ProcessInfo> process_;
};

// "curl -s x in /work/pad, started by sh steal.sh, by make"
std::string process_text(std::string_view command, std::string_view cwd, std::span<const std::string> parents);
std::string process_text(const ProcessInfo& process);

// Adds the member "process", if there is one.
void write_process(JsonObject& object, const std::optional<ProcessInfo>& process);

}  // namespace postern::audit
