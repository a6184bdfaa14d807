#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "proxy/http/body_filter.hpp"
#include "proxy/io/byte_queue.hpp"
#include "proxy/io/http_stream.hpp"
#include "proxy/io/work_budget.hpp"

namespace postern::proxy {

// Carries one body from a stream to another, through a filter, no faster than the other takes it.
// Whatever can run the filter may throw Error.
class BodyRelay {
public:
    // `on_turn` must call resume(): the relay had stopped to let other clients work.
    BodyRelay(const std::shared_ptr<Account>& account, std::function<void()> on_turn)
        : backlog_(account), charge_(account), turn_(account->reactor(), std::move(on_turn)) {}

    // Before there is a sink.
    void work_within(std::shared_ptr<WorkBudget> work) { work_ = std::move(work); }

    // `source` is paused when the relay falls behind. Null stops that.
    void read_from(HttpStream* source);
    void filter_with(std::unique_ptr<http::BodyFilter> filter) { filter_ = std::move(filter); }

    // Until there is a sink, the body waits. With null, it waits again.
    void send_to(HttpStream* sink);

    void expect_body(bool has_body);
    void push(std::string_view bytes);
    void end(const http::Fields& trailers);
    void resume();

    // A body up to this size is kept, until forget_sent(), so that the next sink can be sent all of it.
    void keep_sent(std::size_t up_to);
    void forget_sent();
    bool can_resend() const { return sent_.has_value(); }

    // Before there is a sink: for a body that must be seen whole.
    std::string_view waiting() const { return backlog_.view(); }
    void reserve(std::size_t size) { backlog_.reserve(size); }
    void change_waiting(const std::function<void(std::string&)>& edit);

    bool received_all() const { return trailers_.has_value(); }
    bool done() const { return done_; }
    std::uint64_t bytes() const { return bytes_; }

private:
    bool pump(std::string_view& input);
    void send(std::string_view piece);
    void finish();
    void pace();
    void note_memory();

    HttpStream* source_ = nullptr;
    HttpStream* sink_ = nullptr;
    std::unique_ptr<http::BodyFilter> filter_;
    ByteQueue backlog_;
    Charge charge_;  // for the filter and `sent_`
    std::shared_ptr<WorkBudget> work_;
    Deferred turn_;
    std::optional<std::string> sent_;
    std::size_t keep_up_to_ = 0;
    std::optional<http::Fields> trailers_;
    std::uint64_t bytes_ = 0;
    bool has_body_ = true;
    bool caught_up_ = true;  // neither the backlog nor the filter has more to give
    bool filter_finished_ = false;
    bool paused_ = false;
    bool done_ = false;
};

}  // namespace postern::proxy
