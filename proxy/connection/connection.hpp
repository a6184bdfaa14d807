#pragma once

#include <list>

#include "base/fd.hpp"
#include "proxy/io/deadline.hpp"
#include "proxy/io/pipes.hpp"
#include "proxy/origin/origin_pool.hpp"
#include "proxy/route/client.hpp"
#include "proxy/route/stand_in_names.hpp"

namespace postern::proxy {

class Connections;

// What all the connections of one proxy use.
struct Services {
    Services(EventLoop& loop, std::function<void(SSL_CTX&)> load_trust, Routing routing,
             std::vector<std::uint16_t> own_ports)
        : tls(std::move(load_trust)),
          dialer(loop, tls, std::move(routing), std::move(own_ports)),
          origins(loop.reactor(), dialer) {}

    TlsFactory tls;
    Dialer dialer;
    OriginPool origins;
    StandInNames stand_ins;
    Pipes pipes;
    std::function<Fd(int family)> open_inside;  // a TCP socket in the clients' own network; unset on a gateway
};

enum class Phase : std::uint8_t {
    serving,
    draining,   // clients may finish what they have begun
    finishing,  // the clients are gone
};

// An accepted connection, and the task that serves it. It closes when the task ends or a time is up.
class Connection {
public:
    // Hears of each change of phase for as long as it lives.
    class PhaseWatch {
    public:
        PhaseWatch(Connection& connection, std::function<void()> on_change) : connection_(connection) {
            connection_.on_phase_ = std::move(on_change);
        }
        PhaseWatch(const PhaseWatch&) = delete;
        ~PhaseWatch() { connection_.on_phase_ = nullptr; }

    private:
        Connection& connection_;
    };

    Connection(Connections& all, Fd socket);
    ~Connection();

    Services& services() const;
    Reactor& reactor() const;
    Phase phase() const;

    Stream& stream() const { return *stream_; }
    std::unique_ptr<Stream>& stream_slot() { return stream_; }  // for putting TLS on top

    // The address that the client connected to, or meant to.
    policy::Destination local_address() const;

    const std::shared_ptr<Client>& client() const { return client_; }
    void admit(std::shared_ptr<Client> client, std::shared_ptr<void> seat = {});

    audit::Caller* caller() { return &caller_; }

    // The time that the client has for its next step. It starts as that for a handshake.
    Deadline& deadline() { return deadline_; }

    // No step of the client's puts this off.
    void close_in(Deadline::Clock::duration time) { last_moment_.set(time); }

private:
    friend class Connections;

    void enter_phase();

    Connections& all_;
    std::list<Connection>::iterator position_;
    std::shared_ptr<Client> client_;
    std::shared_ptr<void> seat_;
    audit::Caller caller_;
    std::unique_ptr<Stream> stream_;
    std::function<void()> on_phase_;
    Deferred close_;
    Deadline deadline_;
    Deadline last_moment_;
    Task<> task_;
};

class Connections {
public:
    using Serve = std::function<Task<>(Connection&)>;

    Connections(Reactor& reactor, Services& services) : reactor_(reactor), services_(services) {}
    ~Connections();

    void add(Fd socket, const Serve& serve);
    void close_all_of(const Client& client);

    // Calls back once no connection is left.
    void wind_down(Phase phase, std::function<void()> done);

    std::size_t size() const { return open_.size(); }

private:
    friend class Connection;

    void remove(Connection& connection);

    Reactor& reactor_;
    Services& services_;
    Phase phase_ = Phase::serving;
    std::function<void()> wound_down_;
    std::size_t unadmitted_ = 0;
    std::list<Connection> open_;
};

enum class Closing : std::uint8_t {
    gently,    // waits for the client to hang up, as it may still be sending
    promptly,  // for a client that is idle
    abruptly,  // the client sees an error
};

// The last step in serving a connection.
Task<> close_after_output(Connection& connection, Closing how);

}  // namespace postern::proxy
