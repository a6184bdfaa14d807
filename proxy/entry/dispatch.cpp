#include "proxy/entry/dispatch.hpp"

#include <fmt/core.h>

#include "policy/termination.hpp"
#include "proxy/connection/connection.hpp"
#include "proxy/connection/http1_server.hpp"
#include "proxy/connection/tunnel.hpp"
#include "proxy/entry/inspection.hpp"
#include "proxy/entry/opening.hpp"
#include "proxy/entry/socks5.hpp"
#include "proxy/io/awaiting.hpp"
#include "proxy/route/traffic_record.hpp"

namespace postern::proxy {
namespace {

// A client of TLS or HTTP speaks at once. One that stays silent for this long is waiting for the origin to speak.
constexpr std::chrono::milliseconds time_to_speak_first{150};

// What becomes of a connection once its client's first bytes are known.
enum class Treatment : std::uint8_t { undecided, tunnel, inspect, drop };

class Dispatch {
public:
    Dispatch(Connection& connection, Entry entry, Prepared prepared)
        : connection_(connection),
          entry_(entry),
          route_(std::move(prepared.route)),
          origin_(std::move(prepared.origin)) {
        record_.client = connection.client();
        record_.verdict = &route_->verdict;
        record_.traffic = {.destination = &route_->destination, .caller = connection.caller()};
    }

    // Everything up to the choice of tunnel or inspection. Throws Refusal or another Error.
    Task<> open() {
        connection_.deadline().clear();
        if (!route_->is_authorized_for(client()))
            co_await authorize(connection_.reactor(), client(), *route_, connection_.caller());
        // Requests that are read each find their own origin connection, so the dial waits while that may happen.
        if (may_be_inspected()) {
            confirm();
            const bool client_first = co_await client_speaks_first();
            if (client_first) co_await choose_treatment();
        }
        if (treatment_ == Treatment::undecided || treatment_ == Treatment::tunnel) co_await dial();
        if (treatment_ == Treatment::undecided) co_await choose_treatment();
        if (treatment_ == Treatment::inspect) co_await prepare_inspection();
    }

    // Not a coroutine, whose frame each open connection would pay for.
    Task<> carry() {
        if (treatment_ == Treatment::tunnel) {
            // Other protocols, such as syslog's, may get no answer when all is well.
            if (opening_.kind != Opening::Kind::other && opening_.kind != Opening::Kind::silence)
                record_.unanswered = "the connection ended before any answer came";
            return tunnel_->run();
        }
        record_.dismiss();
        if (treatment_ == Treatment::drop) return []() -> Task<> { co_return; }();
        return inspect(connection_, route_, opening_.kind == Opening::Kind::http2);
    }

    Task<> refuse(const Refusal& refusal) {
        tunnel_.reset();
        record_.close(refusal);
        Stream& stream = connection_.stream();
        if (!confirmed_ && entry_ == Entry::socks5) {
            using socks5::Status;
            stream.write(socks5::request_reply(refusal.block() ? Status::not_allowed : Status::host_unreachable));
            co_await close_after_output(connection_, Closing::gently);
            co_return;
        }
        // A captured client believes that it is connected, and can only be told in the protocol that it speaks.
        if (!confirmed_ && entry_ == Entry::captured) {
            auto peeking = peek_opening(stream, port());
            const auto timeout = is_web_port() ? 10 * time_to_speak_first : time_to_speak_first / 3;
            const bool spoke = co_await finishes_within(connection_.reactor(), timeout, peeking);
            if (spoke) opening_ = peeking.result();
        }
        if ((!confirmed_ && entry_ == Entry::connect) || opening_.kind == Opening::Kind::http1) {
            auto page = refusal.page(&route_->destination);
            auto replying = reply_and_close(connection_, std::move(page.head), std::move(page.body));
            co_await replying;
            co_return;
        }
        const bool speaks_tls = opening_.kind == Opening::Kind::tls || opening_.kind == Opening::Kind::broken_tls;
        if (speaks_tls && treatment_ != Treatment::inspect) stream.write(tls_refusal(refusal.block().has_value()));
        co_await close_after_output(connection_, speaks_tls ? Closing::gently : Closing::abruptly);
    }

private:
    Client& client() const { return *connection_.client(); }
    std::uint16_t port() const { return route_->destination.port; }
    bool is_web_port() const { return port() == 443 || port() == 80; }
    bool has_secret() const { return client().vault->binds(route_->destination); }
    bool must_be_read() const { return policy::must_be_read(route_->verdict, has_secret()); }
    bool may_be_inspected() const { return port() == 80 || must_be_read(); }

    // In the clear on port 80, the Host field is what the server name is to TLS, so all that comes there is read.
    bool wants_inspection() const {
        switch (opening_.kind) {
            case Opening::Kind::tls:
                return policy::terminates_tls(route_->verdict, has_secret(), port());
            case Opening::Kind::http1:
            case Opening::Kind::http2:
                return may_be_inspected();
            case Opening::Kind::other:
                return port() == 80 && record_.traffic.bytes_down == 0;
            default:
                return false;
        }
    }

    Task<> dial() {
        put_on_record(client(), record_.traffic, route_->verdict);
        const auto wait_for_last_words = [this] {
            if (connection_.phase() != Phase::finishing || is_web_port() || !connection_.stream().has_unread_data())
                return;
            connection_.close_in(limits::last_dial_time);
        };
        const Connection::PhaseWatch phase_watch(connection_, wait_for_last_words);
        wait_for_last_words();
        record_.unfinished = TrafficRecord::never_connected;
        if (!origin_) {
            Dialed dialed = co_await connection_.services().dialer.dial_tunnel(*route_);
            origin_ = std::move(dialed.stream);
        }
        record_.unfinished = {};
        confirm();
        tunnel_.emplace(connection_, std::move(origin_), record_, Tunnel::Inside::client);
    }

    void confirm() {
        if (std::exchange(confirmed_, true)) return;
        Stream& stream = connection_.stream();
        stream.write(confirmation(entry_));
        stream.flush();
    }

    Task<bool> client_speaks_first() {
        if (!route_->verdict.may_be_opaque || port() == 443) co_return true;
        auto speaking = readable(connection_.stream());
        co_return co_await finishes_within(connection_.reactor(), time_to_speak_first, speaking);
    }

    Task<> choose_treatment() {
        if (!tunnel_) connection_.deadline().set(limits::idle_client_time);
        opening_ = co_await peek_opening(connection_.stream(), port());
        connection_.deadline().set(limits::handshake_time + limits::dial_time);
        if (opening_.kind == Opening::Kind::broken_tls) throw Refusal::malformed("its TLS hello cannot be read");
        if (opening_.kind == Opening::Kind::tls) check_server_name();
        if (wants_inspection()) {
            treatment_ = Treatment::inspect;
        } else if (opening_.kind == Opening::Kind::silence && !tunnel_) {
            treatment_ = Treatment::drop;  // the client left before anything was dialled
        } else if (opening_.is_for_a_proxy) {
            throw Refusal::blocked(policy::Reason::denied,
                                   fmt::format("it is being used as a proxy, through which any host could be reached. "
                                               "To go out through it, start postern with HTTPS_PROXY=http://{}",
                                               route_->destination.text()));
        } else if (route_->verdict.may_be_opaque) {
            treatment_ = Treatment::tunnel;
        } else {
            throw Refusal::malformed("rules for its requests apply, and this is neither TLS nor HTTP");
        }
    }

    void check_server_name() const {
        const policy::Destination& destination = route_->destination;
        if (!opening_.server_name) {
            // With no name in the hello, a server that many sites share lets the hidden Host field choose among them.
            if (destination.host.address() || port() != 443 || must_be_read()) return;
            throw Refusal::blocked(policy::Reason::name_mismatch, "its TLS hello names no server");
        }
        const auto named = policy::Host::parse(*opening_.server_name);
        if (!named) throw Refusal::malformed("the server name in its TLS hello is not a valid name");
        check_name(client(), *route_, connection_.services().stand_ins.meant_by({*named, port()}), "TLS server name");
    }

    Task<> prepare_inspection() {
        tunnel_.reset();
        origin_.reset();
        if (opening_.kind == Opening::Kind::http2) route_->scheme = Scheme::cleartext_http2;
        if (opening_.kind != Opening::Kind::tls) co_return;
        route_->scheme = Scheme::https;
        const Handshake handshake = co_await terminate_tls(connection_, *route_);
        if (handshake == Handshake::dropped) treatment_ = Treatment::drop;
        const bool http2 = handshake == Handshake::http2;
        if (http2) opening_.kind = Opening::Kind::http2;
        if (handshake != Handshake::http1 || port() == 443) co_return;
        co_await flushed(connection_.stream());
        auto speaking = readable(connection_.stream());
        const bool spoke = co_await finishes_within(connection_.reactor(), limits::first_request_time, speaking);
        if (spoke) co_return;
        throw Refusal::malformed(
            "its TLS was terminated and no HTTP request came. If this port is not for HTTP, bind the secret to "
            "HOST:443 only, and use no --inspect");
    }

    Connection& connection_;
    Entry entry_;
    std::shared_ptr<Route> route_;
    std::unique_ptr<Stream> origin_;  // until the tunnel has it
    TrafficRecord record_;
    std::optional<Tunnel> tunnel_;
    Opening opening_;
    Treatment treatment_ = Treatment::undecided;
    bool confirmed_ = false;
};

}  // namespace

std::string confirmation(Entry entry) {
    if (entry == Entry::socks5) return socks5::request_reply(socks5::Status::succeeded);
    return entry == Entry::connect ? "HTTP/1.1 200 Connection established\r\n\r\n" : "";
}

Prepared Prepared::to(const Services& services, const policy::Destination& named, const ParentProxy* via) {
    return {std::make_shared<Route>(Route{.destination = services.stand_ins.meant_by(named), .via = via})};
}

Task<> dispatch(Connection& connection, Entry entry, Prepared prepared) {
    Dispatch dispatched(connection, entry, std::move(prepared));
    std::unique_ptr<Refusal> refusal;
    try {
        co_await dispatched.open();
    } catch (const Error& error) {
        refusal = std::make_unique<Refusal>(Refusal::from(error));
    }
    if (refusal) {
        co_await dispatched.refuse(*refusal);
    } else {
        co_await dispatched.carry();
    }
}

}  // namespace postern::proxy
