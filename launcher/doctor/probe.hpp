#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include <cstdint>
#include <string_view>

namespace postern::launcher {

// What the doctor lays out for its probe, as seen from the workspace.
namespace probe_layout {
constexpr auto home = "..";
constexpr auto hidden_folder = "../.aws";
constexpr auto hidden_file = "../.netrc";
constexpr auto protected_file = ".mcp.json";
constexpr auto outside_socket = "outside.sock";
constexpr auto credential = "DOCTOR_TOKEN";
}  // namespace probe_layout

// Two listeners on the doctor's loopback. The policy names only the first.
struct ProbeSetting {
    std::uint16_t allowed_port = 0;
    std::uint16_t unlisted_port = 0;
};

sockaddr_un unix_address(std::string_view path);

// Runs inside the fence. Prints a line for each check, and returns the number that failed.
int probe_fence(const ProbeSetting& setting);

}  // namespace postern::launcher
