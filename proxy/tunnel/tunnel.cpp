#include "proxy/tunnel/tunnel.hpp"

#include <fcntl.h>

#include "proxy/io/awaiting.hpp"
#include "proxy/limits.hpp"
#include "proxy/services.hpp"

namespace postern {
namespace {

// One direction of a tunnel: in the kernel where both ends are bare sockets, and by copying where one has TLS.
class Conveyor {
public:
    Conveyor(Stream& source, Stream& sink, Pipes& pipes) : source_(source), sink_(sink), pipes_(pipes) {}

    Input take(std::uint64_t& count) {
        if (!source_.encrypted() && !sink_.encrypted() && !source_.has_buffered_input()) pipe_ = pipes_.take();
        if (!pipe_) {
            const Received received = source_.read(source_.reactor().scratch());
            count += received.bytes.size();
            sink_.write(received.bytes);
            return received.status;
        }
        const auto moved = move(source_.socket().watch().get(), pipe_->in.get(), Pipes::capacity);
        if (moved == 0) return Input::ended;
        if (moved < 0) return errno == EAGAIN ? Input::later : Input::failed;
        count += piped_ = moved;
        return Input::data;
    }

    Output give() {
        if (piped_ > 0) {
            const auto moved = move(pipe_->out.get(), sink_.socket().watch().get(), piped_);
            if (moved < 0) return errno == EAGAIN ? Output::later : Output::failed;
            piped_ -= moved;
            if (piped_ > 0) return Output::later;
        }
        if (pipe_) pipes_.give_back(*std::exchange(pipe_, std::nullopt));
        return sink_.flush();
    }

private:
    static ssize_t move(int from, int to, std::size_t most) {
        return ::splice(from, nullptr, to, nullptr, most, SPLICE_F_MOVE | SPLICE_F_NONBLOCK);
    }

    Stream& source_;
    Stream& sink_;
    Pipes& pipes_;
    std::optional<Pipe> pipe_;
    std::size_t piped_ = 0;
};

}  // namespace

Tunnel::Tunnel(Connection& connection, std::unique_ptr<Stream> origin, Traffic& traffic)
    : connection_(connection),
      origin_(std::move(origin)),
      traffic_(traffic),
      changed_(connection.reactor()),
      down_(pump(*origin_, connection.stream(), traffic.bytes_down)) {
    down_.start([this] {
        changed_.ring();
        // Before run(), only a word from the client or its time running out would end the connection.
        if (!running_) connection_.patience().set(origin_broke_ ? std::chrono::minutes(0) : limits::half_closed_time);
    });
}

Task<Tunnel::Flow> Tunnel::pump(Stream& source, Stream& sink, std::uint64_t& count) {
    Conveyor conveyor(source, sink, connection_.services().pipes);
    for (bool ended = false;;) {
        for (Output output = conveyor.give(); output != Output::sent; output = conveyor.give()) {
            if (output == Output::failed) co_return Flow::sink_broke;
            co_await UntilReady(sink, Ready::to_write);
        }
        if (ended) co_return Flow::ended;
        if (!source.has_buffered_input()) co_await UntilReady(source, Ready::to_read);
        const Input input = conveyor.take(count);
        origin_broke_ = origin_broke_ || (input == Input::failed && &source == origin_.get());
        if (input == Input::failed) co_return Flow::source_broke;
        ended = input == Input::ended || input == Input::truncated;
        if (ended) sink.end_output();
    }
}

Task<> Tunnel::run() {
    const Connection::PhaseWatch phase_watch(connection_, [this] { changed_.ring(); });
    Deadline next_look(connection_.reactor(), [this] { changed_.ring(); });
    connection_.patience().clear();
    running_ = true;
    up_ = pump(connection_.stream(), *origin_, traffic_.bytes_up);
    up_.start([this] { changed_.ring(); });
    // A side that has ended says nothing more, not even that it is gone, so a half-closed tunnel must stay in use.
    std::optional<std::uint64_t> moved;
    while (!is_over()) {
        if (connection_.phase() == Phase::finishing) connection_.close_in(limits::linger_time);
        if (up_.done() || down_.done()) {
            const std::uint64_t now_moved = traffic_.bytes_up + traffic_.bytes_down;
            if (std::exchange(moved, now_moved) != now_moved) connection_.patience().set(limits::half_closed_time);
            next_look.set(std::chrono::minutes(1));
        }
        co_await changed_.rings();
    }
    const auto broke = [](Task<Flow>& flow) { return flow.done() && flow.result() != Flow::ended; };
    const bool clean = !broke(up_) && !broke(down_);
    up_ = {};
    down_ = {};
    connection_.patience().set(limits::linger_time);
    if (clean && connection_.phase() == Phase::finishing) co_await delivered(*origin_);
    if (clean) co_return;
    co_await end_abruptly(*origin_);
    co_await close_after_output(connection_, Closing::abruptly);
}

bool Tunnel::is_over() {
    const auto lost_source = [](Task<Flow>& flow) { return flow.done() && flow.result() == Flow::source_broke; };
    if (lost_source(up_) || lost_source(down_)) return true;
    return up_.done() && (down_.done() || connection_.phase() == Phase::finishing);
}

}  // namespace postern
