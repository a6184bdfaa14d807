#include "run/signing/gpg_stand_in.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>
#include <charconv>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "run/signing/agent_protocol.hpp"

namespace postern::run {
namespace {

// git runs `gpg --status-fd=2 -bsau KEY` or `gpg … --verify FILE -`, with what is signed on stdin.
std::string gpg_request(const std::vector<std::string>& arguments) {
    const auto after = [&](std::string_view option) {
        const auto found = std::ranges::find(arguments, option);
        return arguments.end() - found > 1 ? &found[1] : nullptr;
    };
    const auto* key = after("-bsau");
    const auto* signature = after("--verify");
    if (!key && !signature) throw Error("this stands in for gpg only when git signs or verifies");
    const auto subject = key ? *key : read_file(*signature, limits::signing_message_bytes);
    const auto payload = read_all(STDIN_FILENO, limits::signing_message_bytes, "what is to be signed");
    return agent_protocol::pack(agent_protocol::extension,
                                {key ? agent_protocol::gpg_sign : agent_protocol::gpg_verify, subject, payload});
}

}  // namespace

int run_as_gpg(const std::vector<std::string>& arguments) {
    const auto request = gpg_request(arguments);
    const char* path = std::getenv(signer_variable);
    const Fd signer = connect_to_socket(path ? path : "");
    const bool is_sent = signer && agent_protocol::send_message(signer.get(), request);
    const auto reply = is_sent ? agent_protocol::receive_message(signer.get(), -1, -1) : std::nullopt;
    auto rest = reply ? std::string_view(*reply).substr(1) : std::string_view();
    const auto code = agent_protocol::take_string(rest);
    if (!code) throw Error("cannot reach the postern outside the fence, which signs for git");
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
        write_all(stream, agent_protocol::take_string(rest).value_or(""), "gpg's output");
    int number = 2;
    std::from_chars(code->data(), code->data() + code->size(), number);
    return number;
}

sockaddr_un unix_address(const std::string& path) {
    sockaddr_un address{AF_UNIX};
    path.copy(&address.sun_path[0], sizeof address.sun_path - 1);
    return address;
}

Fd connect_to_socket(const std::string& path) {
    Fd socket(::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const auto address = unix_address(path);
    const auto* const general = reinterpret_cast<const sockaddr*>(&address);
    return socket && TEMP_FAILURE_RETRY(::connect(socket.get(), general, sizeof address)) == 0 ? std::move(socket)
                                                                                               : Fd();
}

}  // namespace postern::run
