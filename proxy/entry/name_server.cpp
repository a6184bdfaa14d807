#include "proxy/entry/name_server.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/limits.hpp"
#include "base/say.hpp"
#include "proxy/io/awaiting.hpp"
#include "proxy/io/wire_reader.hpp"
#include "proxy/route/traffic_record.hpp"

namespace postern::proxy {

NameServer::NameServer(Reactor& reactor, Services& services, Connections& connections, Fd socket,
                       std::shared_ptr<Client> client, std::vector<std::uint16_t> ports)
    : reactor_(reactor),
      services_(services),
      connections_(connections),
      watch_(reactor, std::move(socket)),
      client_(std::move(client)),
      ports_(std::move(ports)) {
    await_queries();
}

void NameServer::await_queries() {
    watch_.when(Ready::to_read, [this] {
        constexpr int most_in_a_turn = 64;
        fetches_.remove_if([](const auto& fetch) { return fetch.done(); });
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
    DnsReply reply = answer({query.data(), static_cast<std::size_t>(size)});
    if (reply.stand_in && client_->on_lookup)
        client_->on_lookup({client.storage(), SocketAddress::local_of(watch_.get()).storage(), true}, *reply.stand_in);
    if (reply.question && fetches_.size() < limits::parallel_lookups) {
        fetches_.emplace_back(fetch_and_send(std::move(reply), client)).start();
        return true;
    }
    if (reply.question) reply.fail();
    send(reply, client);
    return true;
}

DnsReply NameServer::answer(std::string_view query) {
    DnsReply reply = answer_dns_query(query, services_.stand_ins);
    if (reply.table_full && !std::exchange(has_complained_, true)) {
        say(fmt::format("the command has looked up {} names, which is the limit: lookups of new ones now fail",
                        limits::stand_in_names));
    }
    return reply;
}

// The question is judged and recorded as a connection to the name's owner would be.
Task<> NameServer::fetch_records(DnsReply& reply) {
    const RecordQuestion& question = *reply.question;
    const auto allowed = std::ranges::find_if(
        ports_, [&](std::uint16_t port) { return client_->judge->judge_connection({question.owner, port}).allowed; });
    Route route{{question.owner, allowed == ports_.end() ? default_port(Scheme::https) : *allowed}};
    TrafficRecord record;
    record.client = client_;
    record.verdict = &route.verdict;
    record.traffic.destination = &route.destination;
    try {
        // Only the gateway knows what is allowed, and a question asked from here would go round it.
        if (services_.dialer.through_gateway()) {
            throw Refusal::blocked(policy::Reason::not_allowed,
                                   "SRV, TXT and MX records cannot be looked up through a gateway, so give the program "
                                   "the servers' own names, as in mongodb:// for mongodb+srv://");
        }
        co_await authorize(reactor_, *client_, route, nullptr);
        put_on_record(*client_, record.traffic, route.verdict);
        record.dismiss();
        const std::string outside = co_await services_.dialer.resolver().records(question.name, question.type);
        reply.take_answers(outside);
    } catch (const Refusal& refusal) {
        record.close(refusal);
        if (refusal.block()) {
            reply.refuse();
        } else {
            reply.fail();
        }
    }
}

Task<> NameServer::fetch_and_send(DnsReply reply, SocketAddress client) {
    co_await fetch_records(reply);
    send(reply, client);
}

// A reply that cannot be sent is lost, and the client asks again.
void NameServer::send(DnsReply& reply, SocketAddress& client) {
    if (reply.message.empty()) return;
    if (reply.truncate() && !tcp_) listen_on_tcp();
    ::sendto(watch_.get(), reply.message.data(), reply.message.size(), MSG_DONTWAIT, client.get(), client.size());
}

// Only when it is first needed, which in most runs is never. If the command has taken the port, the lookup fails.
void NameServer::listen_on_tcp() {
    auto address = SocketAddress::local_of(watch_.get());
    Fd socket = services_.open_inside ? services_.open_inside(address.family()) : Fd();
    if (!socket || ::bind(socket.get(), address.get(), address.size()) != 0 || ::listen(socket.get(), SOMAXCONN) != 0)
        return;
    tcp_.emplace(reactor_, std::move(socket), connections_,
                 [this](Connection& connection) { return serve_on_tcp(connection); });
}

// RFC 1035, 4.2.2: each message follows its length.
Task<> NameServer::serve_on_tcp(Connection& connection) {
    Stream& stream = connection.stream();
    std::string input;
    for (Input status = Input::data; status == Input::data;) {
        WireReader reader(input);
        const auto query = reader.counted(2);
        if (reader.ran_out()) {
            status = co_await read_more(stream, input);
            continue;
        }
        DnsReply reply = answer(query);
        input.erase(0, 2 + query.size());
        if (reply.question) co_await fetch_records(reply);
        const auto size = reply.message.size();
        stream.write(std::string{static_cast<char>(size >> 8U), static_cast<char>(size)} + reply.message);
        co_await flushed(stream);
    }
}

}  // namespace postern::proxy
