#include "audit/caller.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/paths/shortened_path.hpp"
#include "base/shell_words.hpp"

namespace postern::audit {
namespace {

std::vector<std::string> parent_lines(const ProcessInfo& process) {
    std::vector<std::string> lines;
    std::ranges::transform(process.parents, std::back_inserter(lines), shell_line);
    return lines;
}

std::optional<ConnectionEnds> ends_of_accepted(int socket) {
    ConnectionEnds ends;
    socklen_t client_size = sizeof ends.client;
    socklen_t server_size = sizeof ends.server;
    if (::getpeername(socket, reinterpret_cast<sockaddr*>(&ends.client), &client_size) < 0 ||
        ::getsockname(socket, reinterpret_cast<sockaddr*>(&ends.server), &server_size) < 0)
        return std::nullopt;
    return ends;
}

// The program, and its first argument if that could be a script or a subcommand.
std::string command_in_brief(const ProcessInfo::Words& words) {
    constexpr std::size_t longest = 60;
    if (words.empty()) return "a process that has ended";
    auto text = shell_word(words.front().substr(words.front().rfind('/') + 1, longest));
    if (words.size() > 1 && !words[1].starts_with('-') && words[1].find(':') == std::string::npos)
        text += ' ' + shell_word(words[1].substr(words[1].size() - std::min(words[1].size(), longest)));
    return text;
}

}  // namespace

const std::optional<ProcessInfo>& Caller::process() {
    const auto* find = std::exchange(find_, nullptr);
    if (!find || !*find) return process_;
    if (const auto ends = ends_ ? *ends_ : ends_of_accepted(socket_)) process_ = (*find)(*ends);
    return process_;
}

std::string process_in_brief(const ProcessInfo& process, std::string_view workspace, std::string_view home) {
    std::vector<std::string> parent;
    if (!process.parents.empty()) parent.push_back(command_in_brief(process.parents.front()));
    const bool is_here = process.cwd.empty() || process.cwd == workspace;
    return process_text(command_in_brief(process.command), is_here ? "" : shortened_path(process.cwd, workspace, home),
                        parent);
}

std::string process_text(std::string_view command, std::string_view cwd, std::span<const std::string> parents) {
    std::string text(command);
    if (!cwd.empty()) text.append(" in ").append(cwd);
    for (const auto& parent : parents)
        text.append(&parent == parents.data() ? ", started by " : ", by ").append(parent);
    return text;
}

std::string process_text(const ProcessInfo& process) {
    return process_text(shell_line(process.command), process.cwd, parent_lines(process));
}

void write_process(JsonObject& object, const std::optional<ProcessInfo>& process) {
    if (!process) return;
    auto member = object.object("process");
    member.texts("command", process->command)
        .text("cwd", process->cwd)
        .texts("parents", parent_lines(*process))
        .close();
}

}  // namespace postern::audit
