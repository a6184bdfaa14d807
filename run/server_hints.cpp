#include "run/server_hints.hpp"

#include <fmt/core.h>

#include "base/limits.hpp"
#include "base/say.hpp"
#include "launcher/kernel/listening_ports.hpp"
#include "run/run_recorder.hpp"

namespace postern::run {

ServerHints::ServerHints(proxy::EventLoop& loop, std::function<Fd()> open_socket_table, std::set<std::uint16_t> settled)
    : loop_(&loop), open_socket_table_(std::move(open_socket_table)), settled_(std::move(settled)) {
    look_later();
}

void ServerHints::look_later() {
    timer_ = loop_->after(limits::server_hint_interval, [this] { look(); });
}

// A port that the kernel chose is a test's or a tool's own, and so is one that does not last from one look to the next.
void ServerHints::look() {
    constexpr std::uint16_t first_ephemeral_port = 32768;
    constexpr std::uint16_t name_server_port = 53;
    if (!socket_table_) socket_table_ = open_socket_table_();
    if (!socket_table_) return;
    const auto before = std::exchange(seen_, launcher::listening_ports(socket_table_));
    for (const auto port : seen_) {
        if (port >= first_ephemeral_port || port == name_server_port || !before.contains(port)) continue;
        if (settled_.contains(port) || stderr_is_taken()) continue;
        say(fmt::format(
            "the command listens on port {0}, inside the fence only; to reach it from here: --publish-port {0}", port));
        settled_.insert(port);
        if (++said_ == limits::server_hints) return;
    }
    look_later();
}

}  // namespace postern::run
