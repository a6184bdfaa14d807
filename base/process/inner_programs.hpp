#pragma once

// postern's own program, as it appears in a fence that may ask for commands to be run. The name decides what it does.
namespace postern::inner_program {

inline constexpr const char* folder = "/dev/postern/bin";  // at the end of PATH
inline constexpr const char* postern = "/dev/postern/bin/postern";
inline constexpr const char* part = "/dev/postern/part";  // runs its arguments as one part of a shell line
inline constexpr const char* hook = "/dev/postern/hook";  // what an agent is made to call

}  // namespace postern::inner_program
