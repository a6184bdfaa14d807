// Plays both the client and the origin of a real proxy, over loopback. The input is what they send in turn, with a
// byte 0xff between turns. Whatever they send, the origin is asked only for allowed hosts that are on record, gets only
// well-framed requests, and no connection is left once both have hung up. The host has a secret, which the client never
// gets from a reply.
#include <boost/asio/io_context.hpp>
#include <netinet/tcp.h>

#include <csignal>
#include <cstdlib>
#include <set>

#include "base/bytes.hpp"
#include "proxy/entry/request_target.hpp"
#include "proxy/http1/parser.hpp"
#include "proxy/io/reactor.hpp"
#include "proxy/io/socket_address.hpp"
#include "proxy/masking/vault/keyring.hpp"
#include "proxy/proxy.hpp"
#include "proxy/route/refusal.hpp"

namespace postern {
namespace {

constexpr std::string_view relayed_secret = "Vq7Lm2Xc9Rt4Bn8K";

std::shared_ptr<masking::Vault> vault_with_secret() {
    static const auto keyring = [] {
        const auto spec = std::make_shared<policy::SecretSpec>(policy::SecretSpec{
            .name = "KEY", .hosts = {policy::HostPattern::parse("a.test", policy::Purpose::secret)}});
        return std::make_shared<const masking::Keyring>(std::vector<masking::Secret>{
            {spec, "KEY", "KEY", masking::SecretRole::token, masking::SecretText(std::string(relayed_secret))}});
    }();
    return std::make_shared<masking::Vault>(keyring);
}

bool has_text(std::string_view text, std::string_view part) {
    return text.find(part) != std::string_view::npos;
}

struct OneHostJudge final : policy::Judge {
    policy::Verdict judge_connection(const policy::Destination& to) const override {
        return {.allowed = to.host.text() == "a.test"};
    }
    policy::Verdict judge_request(const policy::Destination& /*to*/, std::string_view /*method*/,
                                  std::string_view /*target*/) const override {
        return {};
    }
    policy::Verdict judge_address(const policy::Destination& /*to*/, const policy::IpAddress& /*address*/,
                                  std::span<const policy::IpAddress> /*own*/) const override {
        return {};
    }
};

struct ContactRecorder final : audit::Recorder {
    bool contacting(const audit::Traffic& traffic, const policy::Verdict& /*verdict*/) override {
        contacted.insert(*traffic.destination);
        return true;
    }
    void completed(const audit::Traffic& /*traffic*/, const policy::Verdict& verdict) override {
        if (!verdict.allowed) std::abort();
    }
    void failed(const audit::Traffic& /*traffic*/, const policy::Verdict& /*verdict*/,
                std::string_view /*cause*/) override {}
    void blocked(const audit::Traffic& /*traffic*/, const policy::Verdict& /*verdict*/) override {}
    void advise(const policy::Destination& /*to*/, std::string_view /*advice*/) override {}

    std::set<policy::Destination> contacted;
};

// Closes with a reset, so that a million runs leave no ports waiting.
Fd fuzz_socket() {
    Fd socket(checked(::socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0), "socket"));
    const linger abruptly{1, 0};
    const int on = 1;
    ::setsockopt(socket.get(), SOL_SOCKET, SO_LINGER, &abruptly, sizeof abruptly);
    ::setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    return socket;
}

Fd loopback_listener() {
    Fd socket = fuzz_socket();
    proxy::SocketAddress any_port(*policy::IpAddress::parse("127.0.0.1"), 0);
    checked(::bind(socket.get(), any_port.get(), any_port.size()), "bind");
    checked(::listen(socket.get(), SOMAXCONN), "listen");
    return socket;
}

void check_requests(std::string_view sent, const std::set<policy::Destination>& contacted) {
    proxy::Http1Parser<http::RequestHead> parser;  // a Refusal from it ends the run
    for (proxy::Parsed parsed{}; (parsed = parser.next(sent)) != proxy::Parsed::nothing;) {
        http::RequestHead& head = parser.head();
        if (parsed == proxy::Parsed::head) {
            if (head.method != "CONNECT") proxy::split_target(head);
            const auto destination = proxy::parse_authority(head.authority, 80);
            if (destination.host.text() != "a.test" || !contacted.contains(destination)) std::abort();
            if (head.method == "CONNECT" || !head.upgrade.empty()) return;
        }
        if (parsed == proxy::Parsed::end) parser.reset();
    }
}

class RelayRun {
public:
    RelayRun() {
        // As a gateway, the origin is sent every request, and no name is looked up.
        const proxy::ParentProxy parent{
            {*policy::Host::parse("127.0.0.1"), proxy::SocketAddress::local_of(origin_port_.get()).port()}};
        proxy_.emplace(loop_, proxy::ProxySettings{.routing = {parent, parent, "", true}});
        Fd listener = loopback_listener();
        auto address = proxy::SocketAddress::local_of(listener.get());
        const auto served = std::make_shared<proxy::Client>(
            proxy::Client{std::make_shared<OneHostJudge>(), vault_with_secret(), recorder_});
        proxy_->serve_proxy_port(std::move(listener), served);
        if (::connect(client_.get(), address.get(), address.size()) != 0 && errno != EINPROGRESS)
            throw_errno("connect");
    }

    void send(bool as_client, std::string_view bytes) {
        if (as_client) client_sent_ += bytes;
        if (as_client || !origins_.empty()) {
            ::send(as_client ? client_.get() : origins_.back().first.get(), bytes.data(), bytes.size(), 0);
        }
        let_proxy_work();
    }

    void hang_up_and_check() {
        client_.reset();
        origin_port_.reset();
        for (auto& [socket, received] : origins_) socket.reset();
        let_proxy_work();
        for (const auto& [socket, received] : origins_) check_requests(received, recorder_->contacted);
        check_secret();
        if (proxy_->open_connections() == 0) return;
        const auto timeout = loop_.after(std::chrono::seconds(5), std::abort);
        proxy_->drain([this] { loop_.stop(); });
        loop_.run();
    }

private:
    // A tunnel is not masked, and in a WebSocket a frame's length could pass for the secret's first letter.
    void check_secret() const {
        if (has_text(client_sent_, relayed_secret)) return;
        bool is_masked = !has_text(client_received_, " 101 ");
        for (const auto& [socket, received] : origins_) {
            if (received.starts_with("CONNECT ")) is_masked = false;
        }
        if (is_masked && has_text(client_received_, relayed_secret)) std::abort();
    }

    void let_proxy_work() {
        for (int idle_turns = 0; idle_turns < 2;) {
            loop_.reactor().settle();
            loop_.context().restart();
            idle_turns = loop_.context().poll_one() > 0 ? 0 : idle_turns + 1;
        }
        while (Fd origin{::accept4(origin_port_.get(), nullptr, nullptr, SOCK_NONBLOCK)}) {
            origins_.emplace_back(std::move(origin), "");
        }
        for (auto& [socket, received] : origins_) receive(socket, received);
        receive(client_, client_received_);
    }

    void receive(const Fd& socket, std::string& received) {
        const auto buffer = loop_.reactor().scratch();
        const auto count = ::recv(socket.get(), buffer.data(), buffer.size(), 0);
        if (count > 0) received.append(buffer.data(), count);
    }

    proxy::EventLoop loop_;
    std::shared_ptr<ContactRecorder> recorder_ = std::make_shared<ContactRecorder>();
    Fd origin_port_ = loopback_listener();
    Fd client_ = fuzz_socket();
    std::vector<std::pair<Fd, std::string>> origins_;
    std::string client_sent_;
    std::string client_received_;
    std::optional<proxy::Proxy> proxy_;
};

}  // namespace
}  // namespace postern

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    if (std::signal(SIGPIPE, SIG_IGN) == SIG_ERR) std::abort();
    postern::RelayRun run;
    auto input = postern::as_text({data, size});
    for (bool as_client = true; !input.empty(); as_client = !as_client) {
        const auto turn = input.substr(0, input.find('\xff'));
        run.send(as_client, turn);
        input.remove_prefix(std::min(turn.size() + 1, input.size()));
    }
    run.hang_up_and_check();
    return 0;
}
