#include "audit/caller.hpp"

#include <algorithm>
#include <iterator>

#include "base/shell_words.hpp"

namespace postern::audit {
namespace {

std::vector<std::string> parent_lines(const ProcessInfo& process) {
    std::vector<std::string> lines;
    std::ranges::transform(process.parents, std::back_inserter(lines), shell_line);
    return lines;
}

}  // namespace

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
