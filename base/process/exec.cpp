#include "base/process/exec.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <system_error>

#include "base/say.hpp"
#include "base/text.hpp"

namespace postern {
namespace {

constexpr int cannot_be_run = 126;
constexpr int not_found = 127;

std::vector<std::string> assignments(const Environment& environment) {
    std::vector<std::string> words;
    for (const auto& [name, value] : environment) {
        words.emplace_back().reserve(name.size() + 1 + value.size());
        words.back().append(name).append("=").append(value);
    }
    return words;
}

// execvp() gives EACCES for a missing command too, if one folder on PATH is shut.
bool command_exists(const std::string& name) {
    if (name.find('/') != std::string::npos) return ::access(name.c_str(), F_OK) == 0 || errno == EACCES;
    const char* search_path = std::getenv("PATH");
    return !name.empty() && std::ranges::any_of(split_list(search_path ? search_path : "", ':'), [&](auto folder) {
        return ::access(fmt::format("{}/{}", folder, name).c_str(), F_OK) == 0;
    });
}

}  // namespace

ExecList::ExecList(std::vector<std::string> words) : words_(std::move(words)) {
    for (auto& word : words_) pointers_.push_back(word.data());
    pointers_.push_back(nullptr);
}

ExecList::ExecList(const Environment& environment) : ExecList(assignments(environment)) {}

ExecList::~ExecList() {
    for (auto& word : words_) ::explicit_bzero(word.data(), word.size());
}

std::string exec_failure(std::string_view name, int code) {
    auto cause = std::generic_category().message(code);
    if (code == ENOENT) cause = "its interpreter is missing (check its first line, and for CRLF line ends)";
    if (code == ENOEXEC) cause += " (a script needs a first line such as #!/bin/sh)";
    return fmt::format("cannot run {}: {}", printable(name), cause);
}

void become_command(const std::vector<std::string>& arguments, const Environment& environment, const sigset_t& mask) {
    const ExecList words(arguments);
    const ExecList variables(environment);
    const auto& name = arguments.front();
    environ = const_cast<char**>(variables.get());  // so that the command's own PATH is searched
    ::pthread_sigmask(SIG_SETMASK, &mask, nullptr);
    ::execvp(name.c_str(), words.get());

    const int code = errno;
    if (!command_exists(name)) {
        const bool needs_shell = name.find_first_of(" =") != std::string::npos;
        say(fmt::format("{}: command not found{}", printable(name),
                        needs_shell ? "; for a line of shell, write -- sh -c 'LINE'" : ""));
        ::_exit(not_found);
    }
    say(exec_failure(name, code));
    ::_exit(cannot_be_run);
}

}  // namespace postern
