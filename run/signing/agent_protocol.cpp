#include "run/signing/agent_protocol.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/limits.hpp"

namespace postern::run::agent_protocol {
namespace {

constexpr std::size_t length_size = 4;

std::string with_length(std::string_view bytes) {
    std::string text;
    for (const unsigned shift : {24U, 16U, 8U, 0U}) text += static_cast<char>(bytes.size() >> shift & 0xffU);
    return text += bytes;
}

std::size_t leading_length(std::string_view bytes) {
    std::size_t length = 0;
    for (const char byte : bytes.substr(0, length_size)) length = length << 8U | static_cast<unsigned char>(byte);
    return length;
}

std::optional<std::string> receive_bytes(int socket, int stop, int patience_ms, std::size_t size) {
    std::string bytes(size, '\0');
    for (std::size_t filled = 0; filled < size;) {
        std::array<pollfd, 2> waits{{{socket, POLLIN}, {stop, POLLIN}}};
        if (TEMP_FAILURE_RETRY(::poll(waits.data(), waits.size(), patience_ms)) <= 0 || waits[1].revents != 0)
            return std::nullopt;
        const auto count = ::recv(socket, &bytes[filled], size - filled, MSG_DONTWAIT);
        if (count <= 0) return std::nullopt;
        filled += static_cast<std::size_t>(count);
    }
    return bytes;
}

}  // namespace

std::string pack(char type, const std::vector<std::string_view>& fields) {
    std::string message(1, type);
    for (const auto field : fields) message += with_length(field);
    return message;
}

std::optional<std::string_view> take_string(std::string_view& bytes) {
    const auto length = leading_length(bytes);
    if (bytes.size() < length_size || bytes.size() - length_size < length) return std::nullopt;
    const auto taken = bytes.substr(length_size, length);
    bytes.remove_prefix(length_size + length);
    return taken;
}

// A login's data starts with a length, so it can never start like this.
bool asks_for_git_signature(std::string_view message) {
    constexpr std::string_view magic = "SSHSIG";
    if (!message.starts_with(sign)) return false;
    message.remove_prefix(1);
    const auto key = take_string(message);
    auto data = take_string(message).value_or("");
    if (!key || message.size() != length_size || !data.starts_with(magic)) return false;
    data.remove_prefix(magic.size());
    // The namespace, a reserved field, the hash's name and the hash.
    return take_string(data) == "git" && take_string(data) && take_string(data) && take_string(data) && data.empty();
}

bool send_message(int socket, std::string_view message) {
    const auto bytes = with_length(message);
    for (std::string_view rest = bytes; !rest.empty();) {
        const auto count = TEMP_FAILURE_RETRY(::send(socket, rest.data(), rest.size(), MSG_NOSIGNAL));
        if (count < 0) return false;
        rest.remove_prefix(static_cast<std::size_t>(count));
    }
    return true;
}

std::optional<std::string> receive_message(int socket, int stop, int patience_ms) {
    const auto head = receive_bytes(socket, stop, patience_ms, length_size);
    if (!head || leading_length(*head) == 0 || leading_length(*head) > limits::signing_message_bytes)
        return std::nullopt;
    return receive_bytes(socket, stop, patience_ms, leading_length(*head));
}

}  // namespace postern::run::agent_protocol
