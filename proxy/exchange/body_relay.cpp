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

void BodyRelay::forget_sent() {
    sent_.reset();
    note_memory();
}

void BodyRelay::change_waiting(const std::function<void(std::string&)>& edit) {
    backlog_.change(edit);
    caught_up_ = false;
}

// Gives true if everything went out. A filter can make far more of its input, and a gathered body is large, so these
// go step by step.
bool BodyRelay::pump(std::string_view& input) {
    if (!sink_) return false;
    if (!filter_ && input.size() <= Reactor::read_size) {
        send(std::exchange(input, {}));
        return true;
    }
    while (work_->has_time(turn_)) {
        const auto start = WorkBudget::Clock::now();
        const std::string_view piece = filter_ ? filter_->next(input) : input.substr(0, Reactor::read_size);
        if (!filter_) input.remove_prefix(piece.size());
        send(piece);
        work_->spend_since(start);
        if (piece.empty() && !(filter_ && filter_->has_more())) return true;
        if (sink_->congested()) return false;
    }
    return false;
}

void BodyRelay::send(std::string_view piece) {
    if (piece.empty()) return;
    bytes_ += piece.size();
    if (sent_ && !charge_.account().allows(Allowance::full_buffers))
        keep_up_to_ = std::min(keep_up_to_, limits::replayable_body_bytes);
    if (sent_ && sent_->size() + piece.size() > keep_up_to_) sent_.reset();
    if (sent_) *sent_ += piece;
    sink_->send_data(piece);
}

void BodyRelay::finish() {
    while (filter_ && !filter_finished_) {
        if (!work_->has_time(turn_)) return;
        const auto start = WorkBudget::Clock::now();
        const std::string_view piece = filter_->finish();
        filter_finished_ = piece.empty();
        send(piece);
        work_->spend_since(start);
        if (!filter_finished_ && sink_->congested()) return;
    }
    done_ = true;
    sink_->send_end(*trailers_);
}

void BodyRelay::pace() {
    note_memory();
    const bool is_full = sink_ ? sink_->congested() || backlog_.size() >= charge_.account().buffer_size() : !caught_up_;
    const bool behind = !received_all() && is_full;
    if (source_ && std::exchange(paused_, behind) != behind) source_->pause(behind);
}

void BodyRelay::note_memory() {
    charge_.set((filter_ ? filter_->memory() : 0) + (sent_ ? sent_->capacity() : 0));
}

}  // namespace postern::proxy
