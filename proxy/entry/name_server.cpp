#include "proxy/entry/name_server.hpp"

#include <fmt/core.h>

#include "base/limits.hpp"
#include "base/say.hpp"
#include "proxy/entry/dns.hpp"
#include "proxy/io/socket_address.hpp"

namespace postern::proxy {

NameServer::NameServer(Reactor& reactor, Fd socket, StandInNames& names)
    : watch_(reactor, std::move(socket)), names_(names) {
    await_queries();
}

void NameServer::await_queries() {
    watch_.when(Ready::to_read, [this] {
        constexpr int most_in_a_turn = 64;
        for (int count = 0; count < most_in_a_turn && answer_one(); ++count) {
        }
        await_queries();
    });
}

bool NameServer::answer_one() {
    std::array<char, 512> query{};  // the question comes first, and always fits
    SocketAddress client;
    const auto size = ::recvfrom(watch_.get(), query.data(), query.size(), MSG_DONTWAIT, client.get(), &client.size());
    if (size < 0) return false;
    const DnsReply reply = answer_dns_query({query.data(), static_cast<std::size_t>(size)}, names_);
    if (!reply.message.empty()) {
        ::sendto(watch_.get(), reply.message.data(), reply.message.size(), MSG_DONTWAIT, client.get(), client.size());
    }
    if (reply.table_full && !std::exchange(has_complained_, true)) {
        say(fmt::format("the command has looked up {} names, which is the limit: lookups of new ones now fail",
                        limits::stand_in_names));
    }
    return true;
}

}  // namespace postern::proxy
