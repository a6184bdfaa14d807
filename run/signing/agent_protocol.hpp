#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The SSH agent protocol (draft-miller-ssh-agent). A message is a type byte and fields, and travels as a string.
namespace postern::run::agent_protocol {

inline constexpr char failure = 5;
inline constexpr char success = 6;
inline constexpr char list_keys = 11;
inline constexpr char sign = 13;
inline constexpr char extension = 27;

// postern's own extensions, for git's calls of gpg. Their fields are a key or a signature, and what is signed.
// The answer has gpg's exit code, output and errors.
inline constexpr std::string_view gpg_sign = "gpg-sign@postern";
inline constexpr std::string_view gpg_verify = "gpg-verify@postern";

std::string pack(char type, const std::vector<std::string_view>& fields);

// Removes a string from the front of `bytes`, if a whole one is there.
std::optional<std::string_view> take_string(std::string_view& bytes);

// Whether it asks for a signature that is good for git and nothing else (OpenSSH's PROTOCOL.sshsig).
bool asks_for_git_signature(std::string_view message);

// These block. They give up when `stop` becomes readable or the peer is silent for too long.
bool send_message(int socket, std::string_view message);
std::optional<std::string> receive_message(int socket, int stop, int patience_ms);

}  // namespace postern::run::agent_protocol
