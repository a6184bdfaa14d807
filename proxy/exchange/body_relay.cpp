#include "proxy/exchange/body_relay.hpp"

namespace postern::proxy {

void BodyRelay::read_from(HttpStream* source) {
    source_ = source;
    paused_ = false;
    pace();
}

void BodyRelay::send_to(HttpStream* sink) {
    sink_ = sink;
    if (!has_body_) return;
    done_ = false;
    if (sink_ && sent_ && !sent_->empty()) sink_->send_data(*sent_);
    resume();
}

void BodyRelay::expect_body(bool has_body) {
    has_body_ = has_body;
    done_ = !has_body;
    trailers_.reset();
    if (!has_body) trailers_.emplace();
}

void BodyRelay::push(std::string_view bytes) {
    if (done_) return;
    if (caught_up_) caught_up_ = pump(bytes);
    backlog_.append(bytes);
    pace();
}

void BodyRelay::end(const http::Fields& trailers) {
    if (done_) return;
    trailers_ = trailers;
    resume();
}

void BodyRelay::resume() {
    if (done_) return;
    if (!caught_up_) {
        std::string_view input = backlog_.view();
        caught_up_ = pump(input);
        backlog_.consume(backlog_.size() - input.size());
    }
    if (caught_up_ && received_all() && sink_) finish();
    pace();
}

void BodyRelay::keep_sent(std::size_t up_to) {
    sent_.emplace();
    keep_up_to_ = up_to;
}

void BodyRelay::replace_waiting(std::string_view body) {
    backlog_.clear();
    backlog_.append(body);
    caught_up_ = false;
}

// Gives true if everything went out. Only a filter can make more of its input, so only a filter has to be stopped.
bool BodyRelay::pump(std::string_view& input) {
    if (!sink_) return false;
    if (!filter_) {
        send(std::exchange(input, {}));
        return true;
    }
    for (;;) {
        const std::string_view piece = filter_->next(input);
        if (piece.empty()) return true;
        send(piece);
        if (sink_->congested()) return false;
    }
}

void BodyRelay::send(std::string_view piece) {
    if (piece.empty()) return;
    bytes_ += piece.size();
    if (sent_ && sent_->size() + piece.size() > keep_up_to_) sent_.reset();
    if (sent_) *sent_ += piece;
    sink_->send_data(piece);
}

void BodyRelay::finish() {
    while (filter_ && !filter_finished_) {
        const std::string_view piece = filter_->finish();
        filter_finished_ = piece.empty();
        send(piece);
        if (!filter_finished_ && sink_->congested()) return;
    }
    done_ = true;
    sink_->send_end(*trailers_);
}

void BodyRelay::pace() {
    const bool behind = !received_all() && (!caught_up_ || (sink_ && sink_->congested()));
    if (source_ && std::exchange(paused_, behind) != behind) source_->pause(behind);
}

}  // namespace postern::proxy
