#pragma once

#include <csignal>
#include <string>
#include <string_view>
#include <vector>

#include "base/process/environment.hpp"

namespace postern {

// Strings in the form that execve() takes. They are wiped afterwards: an outside program's may hold secrets.
class ExecList {
public:
    explicit ExecList(std::vector<std::string> words);
    explicit ExecList(const Environment& environment);
    ExecList(const ExecList&) = delete;
    ~ExecList();

    char* const* get() const { return pointers_.data(); }

private:
    std::vector<std::string> words_;
    std::vector<char*> pointers_;
};

// Why a file that exists cannot be run, given the error of its exec.
std::string exec_failure(std::string_view name, int code);

// Becomes the command, with `mask` as its blocked signals, or says why not and exits with 126 or 127.
[[noreturn]] void become_command(const std::vector<std::string>& arguments, const Environment& environment,
                                 const sigset_t& mask);

}  // namespace postern
