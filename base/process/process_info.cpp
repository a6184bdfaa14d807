#include "base/process/process_info.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <charconv>
#include <climits>

#include "base/fd.hpp"
#include "base/limits.hpp"

namespace postern {
namespace {

std::string start_of_process_file(int proc, pid_t process, std::string_view name) {
    const Fd file(::openat(proc, fmt::format("{}/{}", process, name).c_str(), O_RDONLY | O_CLOEXEC));
    std::string text(limits::process_read_bytes, '\0');
    const auto size = file ? ::read(file.get(), text.data(), text.size()) : 0;
    text.resize(size > 0 ? static_cast<std::size_t>(size) : 0);
    return text;
}

ProcessInfo::Words command_of_process(int proc, pid_t process) {
    auto text = start_of_process_file(proc, process, "cmdline");
    // A program that sets its title pads it with zeros.
    text.erase(text.find_last_not_of('\0') + 1);
    ProcessInfo::Words words;
    for (std::size_t at = 0; at < text.size(); at += words.back().size() + 1) words.emplace_back(&text[at]);
    return words;
}

// The line is "PID (NAME) STATE PARENT ...", and NAME may hold anything.
pid_t parent_of_process(int proc, pid_t process) {
    const auto line = start_of_process_file(proc, process, "stat");
    const auto name_end = line.rfind(") ");
    pid_t parent = 0;
    if (name_end != std::string::npos && name_end + 4 < line.size())
        std::from_chars(&line[name_end + 4], line.data() + line.size(), parent);
    return parent;
}

}  // namespace

std::optional<ProcessInfo> read_process(int proc, pid_t process) {
    ProcessInfo info{command_of_process(proc, process), std::string(PATH_MAX, '\0')};
    if (info.command.empty()) return std::nullopt;
    const auto size = ::readlinkat(proc, fmt::format("{}/cwd", process).c_str(), info.cwd.data(), info.cwd.size());
    info.cwd.resize(size > 0 ? static_cast<std::size_t>(size) : 0);
    while (info.parents.size() < limits::process_parents) {
        process = parent_of_process(proc, process);
        if (process <= 1) break;
        info.parents.push_back(command_of_process(proc, process));
    }
    return info;
}

}  // namespace postern
