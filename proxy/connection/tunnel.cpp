#include "proxy/connection/tunnel.hpp"

#include "base/limits.hpp"
#include "proxy/connection/connection.hpp"
#include "proxy/io/awaiting.hpp"

namespace postern::proxy {
namespace {

constexpr std::string_view cut_at_exit = "the run ended before it had taken all that the command sent";

// One direction of a tunnel: in the kernel where both ends are bare sockets, and by copying where one has TLS.
class Conveyor {
public:
    Conveyor(Stream& source, Stream& sink, Pipes& pipes, const std::shared_ptr<Account>& account)
        : source_(source), sink_(sink), pipes_(pipes), charge_(account) {}

    Input take(std::uint64_t& count) {
        if (!source_.encrypted() && !sink_.encrypted() && !source_.has_buffered_input()) pipe_ = pipes_.take();
        if (!pipe_) {
            const Received received = source_.read(source_.reactor().scratch());
            count += received.bytes.size();
            sink_.write(received.bytes);
            return received.status;
        }
        const bool has_memory = charge_.account().allows(Allowance::full_buffers);
        const std::size_t most = has_memory ? Pipes::capacity : limits::short_buffer_bytes;
        const Input input = source_.socket().receive_into_pipe(pipe_->in.get(), most, piped_);
        count += piped_;
        return input;
    }

    Output give() {
        const Output output = piped_ > 0 ? sink_.socket().send_from_pipe(pipe_->out.get(), piped_) : Output::sent;
        charge_.set(piped_);
        if (output != Output::sent) return output;
        if (pipe_) pipes_.give_back(*std::exchange(pipe_, std::nullopt));
        return sink_.flush();
    }

private:
    Stream& source_;
    Stream& sink_;
    Pipes& pipes_;
    Charge charge_;
    std::optional<Pipe> pipe_;
    std::size_t piped_ = 0;
};

}  // namespace

Tunnel::Tunnel(Connection& connection, std::unique_ptr<Stream> origin, TrafficRecord& record, Inside inside)
    : connection_(connection),
      origin_(std::move(origin)),
      record_(record),
      inside_(inside),
      changed_(connection.reactor()),
      down_(pump(*origin_, connection.stream(), record.traffic.bytes_down)) {
    origin_->account()->belong_to(connection.client()->memory);
    down_.start([this] {
        changed_.ring();
        // Before run(), only a word from the client or its time running out would end the connection.
        if (!running_) connection_.deadline().set(origin_broke_ ? std::chrono::minutes(0) : limits::half_closed_time);
    });
}

Tunnel::~Tunnel() {
    if (connection_.stream().account()->was_closed()) record_.unfinished = Account::why_closed;
    record_.cut_off = running_ || origin_broke_;
    if (running_) origin_->socket().reset_on_close();  // an orderly end could pass for the end of the data
}

Task<Tunnel::Flow> Tunnel::pump(Stream& source, Stream& sink, std::uint64_t& count) {
    Conveyor conveyor(source, sink, connection_.services().pipes, connection_.stream().account());
    for (Input input = Input::later;;) {
        for (Output output = conveyor.give(); output != Output::sent; output = conveyor.give()) {
            if (output == Output::failed) co_return Flow::sink_broke;
            co_await UntilReady(sink, Ready::to_write);
        }
        if (input == Input::ended) co_return Flow::ended;
        if (!source.has_buffered_input()) co_await UntilReady(source, Ready::to_read);
        input = conveyor.take(count);
        if (input == Input::ended) sink.end_output();
        if (input != Input::failed && input != Input::truncated) continue;
        origin_broke_ = origin_broke_ || &source == origin_.get();
        if (origin_broke_ && record_.traffic.bytes_down == 0) record_.unfinished = "it reset the connection";
        co_return Flow::source_broke;
    }
}

Task<> Tunnel::run() {
    const Connection::PhaseWatch phase_watch(connection_, [this] { note_phase(); });
    note_phase();
    connection_.deadline().release();
    running_ = true;
    up_ = pump(connection_.stream(), *origin_, record_.traffic.bytes_up);
    up_.start([this] { changed_.ring(); });
    Deadline next_look(connection_.reactor(), [this] { changed_.ring(); });
    for (std::optional<std::uint64_t> moved; !is_over();) {
        // A side that has ended says nothing more, not even that it is gone, so a half-closed tunnel must stay in use.
        if (up_.done() || down_.done()) {
            const std::uint64_t now_moved = record_.traffic.bytes_up + record_.traffic.bytes_down;
            if (std::exchange(moved, now_moved) != now_moved) connection_.deadline().set(limits::half_closed_time);
            next_look.set(std::chrono::minutes(1));
        }
        co_await changed_.rings();
    }
    co_await close();
    running_ = false;
    if (record_.unfinished == cut_at_exit) record_.unfinished = {};
}

void Tunnel::note_phase() {
    if (connection_.phase() != Phase::finishing) return;
    connection_.close_in(limits::linger_time);
    if (record_.unfinished.empty()) record_.unfinished = cut_at_exit;
    changed_.ring();
}

bool Tunnel::is_over() {
    const auto lost_source = [](Task<Flow>& flow) { return flow.done() && flow.result() == Flow::source_broke; };
    if (lost_source(up_) || lost_source(down_) || (up_.done() && down_.done())) return true;
    return connection_.phase() == Phase::finishing && (inside_ == Inside::client ? up_ : down_).done();
}

Task<> Tunnel::close() {
    const auto broke = [](Task<Flow>& flow) { return flow.done() && flow.result() != Flow::ended; };
    const bool clean = !broke(up_) && !broke(down_);
    up_ = {};
    down_ = {};
    connection_.deadline().set(limits::linger_time);
    if (!clean) {
        co_await end_abruptly(*origin_);
        co_await close_after_output(connection_, Closing::abruptly);
    } else if (connection_.phase() == Phase::finishing) {
        Stream& outside = inside_ == Inside::client ? *origin_ : connection_.stream();
        co_await delivered(outside);
    }
}

}  // namespace postern::proxy
