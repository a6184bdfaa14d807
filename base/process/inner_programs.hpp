#pragma once

#include <array>

// postern's own program, as it appears in a fence that may ask for commands to be run. The name decides what it does.
namespace postern::inner_program {

inline constexpr const char* folder = "/dev/postern/bin";  // at the end of PATH
inline constexpr const char* postern = "/dev/postern/bin/postern";
inline constexpr const char* part = "/dev/postern/part";      // runs its arguments as one part of a shell line
inline constexpr const char* hook = "/dev/postern/hook";      // runs a line of Claude Code's
inline constexpr const char* server = "/dev/postern/server";  // starts one of the agent's MCP servers
inline constexpr const char* gpg = "/dev/postern/gpg";        // has postern sign for git
inline constexpr const char* shells = "/dev/postern/shells";  // a folder of stand-ins for shells

inline constexpr std::array links{
    part, hook, server, gpg, "/dev/postern/shells/bash", "/dev/postern/shells/sh", "/dev/postern/shells/zsh"};

}  // namespace postern::inner_program
