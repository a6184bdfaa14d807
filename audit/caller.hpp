#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/json_writer.hpp"
#include "base/process/process_info.hpp"

namespace postern::audit {

// Gives the process at the client's end of a connection, fit to be shown: masked and bounded.
using ProcessFinder = std::function<std::optional<ProcessInfo>(const ConnectionEnds&)>;

// Whoever made one connection. Finding out is slow, so it is done only when asked, and once.
class Caller {
public:
    Caller() = default;
    Caller(const ProcessFinder& find, int accepted_socket) : find_(&find), socket_(accepted_socket) {}
    Caller(const ProcessFinder& find, const ConnectionEnds& ends)
        : find_(&find), ends_(std::make_unique<ConnectionEnds>(ends)) {}

    const std::optional<ProcessInfo>& process();

private:
    const ProcessFinder* find_ = nullptr;  // null once it has been asked
    int socket_ = -1;
    std::unique_ptr<ConnectionEnds> ends_;
    std::optional<ProcessInfo> process_;
};

// "curl in node_modules/pad, started by sh steal.sh"
std::string process_in_brief(const ProcessInfo& process, std::string_view workspace, std::string_view home);

// "curl -s x in /work/pad, started by sh steal.sh, by make"
std::string process_text(std::string_view command, std::string_view cwd, std::span<const std::string> parents);
std::string process_text(const ProcessInfo& process);

// Adds the member "process", if there is one.
void write_process(JsonObject& object, const std::optional<ProcessInfo>& process);

}  // namespace postern::audit
