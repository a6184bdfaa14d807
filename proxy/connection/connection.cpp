#include "proxy/connection/connection.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/limits.hpp"
#include "base/say.hpp"
#include "base/text.hpp"
#include "proxy/io/awaiting.hpp"
#include "proxy/io/socket_address.hpp"
#include "proxy/io/wakeup.hpp"
#include "proxy/io/work_budget.hpp"

namespace postern::proxy {
namespace {

// Enough to read and judge what a client left behind.
constexpr std::chrono::milliseconds time_for_leftovers{200};

}  // namespace

Connection::Connection(Connections& all, Fd socket)
    : all_(all),
      stream_(std::make_unique<Socket>(all.reactor_, std::move(socket))),
      close_(all.reactor_, [this] { all_.remove(*this); }),
      deadline_(all.reactor_, [this] { close_.after_this_event(); }),
      last_moment_(all.reactor_, [this] { close_.after_this_event(); }) {
    ++all_.unadmitted_;
    stream_->account()->close = [this] { close_.after_this_event(); };
    deadline_.set(limits::handshake_time);
}

Connection::~Connection() {
    // An orderly end could pass for the end of the data.
    if (!task_.done() && stream_) stream_->socket().reset_on_close();
    if (stream_) stream_->account()->close = nullptr;
    task_ = {};
    if (!client_) --all_.unadmitted_;
}

Services& Connection::services() const {
    return all_.services_;
}

Reactor& Connection::reactor() const {
    return all_.reactor_;
}

Phase Connection::phase() const {
    return all_.phase_;
}

policy::Destination Connection::local_address() const {
    auto address = SocketAddress::local_of(stream_->socket().watch().get());
    return {policy::Host(ip_address_of(address.get()).value()), address.port()};
}

void Connection::admit(std::shared_ptr<Client> client, std::shared_ptr<void> seat) {
    if (!client_) --all_.unadmitted_;
    client_ = std::move(client);
    seat_ = std::move(seat);
    if (!client_->memory) client_->memory = reactor().ledger().new_budget();
    if (!client_->work) client_->work = std::make_shared<WorkBudget>(reactor());
    stream_->account()->belong_to(client_->memory);
    caller_ = {client_->find_process, stream_->socket().watch().get()};
    if (client_->expires && client_->ends_at_expiry) close_in(*client_->expires - std::chrono::system_clock::now());
}

void Connection::enter_phase() {
    if (phase() == Phase::finishing) close_in(time_for_leftovers);
    if (on_phase_) on_phase_();
}

Connections::~Connections() {
    open_.clear();
    reactor_.settle();
}

void Connections::add(Fd socket, const Serve& serve) {
    Connection& connection = open_.emplace_back(*this, std::move(socket));
    connection.position_ = std::prev(open_.end());
    connection.task_ = serve(connection);
    connection.task_.start([&connection] { connection.close_.after_this_event(); });
    // The oldest gives way, so that connections that never show a grant cannot keep out those that would.
    if (unadmitted_ > limits::unadmitted_connections) {
        const auto waits = [](const Connection& other) { return !other.client_ && !other.close_.is_linked(); };
        const auto oldest = std::ranges::find_if(open_, waits);
        if (oldest != open_.end()) oldest->close_.after_this_event();
    }
}

void Connections::close_all_of(const Client& client) {
    services_.origins.close_idle_of(client);
    for (Connection& connection : open_) {
        if (connection.client_.get() == &client) connection.close_.after_this_event();
    }
}

void Connections::wind_down(Phase phase, std::function<void()> done) {
    phase_ = phase;
    wound_down_ = std::move(done);
    for (Connection& connection : open_) connection.enter_phase();
    if (open_.empty()) std::exchange(wound_down_, nullptr)();
}

void Connections::remove(Connection& connection) {
    try {
        if (connection.task_.done()) connection.task_.result();
    } catch (const std::exception& error) {
        say(fmt::format("a connection was dropped: {}", printable(error.what())));
        if (connection.stream_) connection.stream_->socket().reset_on_close();
    }
    open_.erase(connection.position_);
    if (open_.empty() && wound_down_) std::exchange(wound_down_, nullptr)();
}

Task<> close_after_output(Connection& connection, Closing how) {
    Stream& stream = connection.stream();
    connection.deadline().set(connection.client() ? limits::idle_client_time : limits::linger_time);
    if (how == Closing::abruptly) {
        co_await end_abruptly(stream);
        co_return;
    }
    stream.end_output();
    const bool sent = co_await flushed(stream);
    connection.deadline().clear();
    if (!sent || how == Closing::promptly) co_return;
    auto lingering = discard_input(stream);
    co_await finishes_within(connection.reactor(), limits::linger_time, lingering);
}

}  // namespace postern::proxy
