#include "proxy/io/link.hpp"

namespace postern::proxy {

Link::Link(Stream& stream, Owner& owner)
    : stream_(stream),
      owner_(owner),
      untaken_(stream.account()),
      receive_(stream.reactor(), [this] { receive(); }),
      offer_(stream.reactor(),
             [this] {
                 offer({});
                 await_input();
             }),
      flush_(stream.reactor(), [this] { flush(); }) {
    if (stream_.unsent() > 0) flush_.after_this_event();
    if (stream_.has_buffered_input()) {
        receive_.after_this_event();
    } else {
        await_input();
    }
}

// NOLINTNEXTLINE(bugprone-exception-escape): it may set a timer, which fails only when memory has run out
Link::~Link() {
    stop();
    stream_.unread(untaken_.view());
}

void Link::write(std::string_view bytes) {
    stream_.write(bytes);
    if (!stopped_ && !flush_.is_linked()) flush_.after_this_event();
}

void Link::end_output() {
    stream_.end_output();
    write({});
}

void Link::pause(bool paused) {
    if (std::exchange(paused_, paused) != paused) await_input();
}

void Link::offer_again() {
    if (!stopped_) offer_.after_this_event();
}

void Link::stop() {
    if (std::exchange(stopped_, true)) return;
    receive_.cancel();
    offer_.cancel();
    flush_.cancel();
    stream_.socket().watch().cancel(Ready::to_read);
    stream_.socket().watch().cancel(Ready::to_write);
}

void Link::receive() {
    const Received received = stream_.read(stream_.reactor().scratch());
    if (received.status == Input::data) {
        offer(received.bytes);
    } else if (received.status != Input::later) {
        input_ended_ = true;
        owner_.on_input_end(received.status);
    }
    await_input();
}

void Link::offer(std::string_view fresh) {
    if (untaken_.empty()) {
        owner_.on_input(fresh);
        untaken_.append(fresh);
        return;
    }
    untaken_.append(fresh);
    std::string_view input = untaken_.view();
    owner_.on_input(input);
    untaken_.consume(untaken_.size() - input.size());
}

void Link::await_input() {
    if (stopped_) return;
    DescriptorWatch& watch = stream_.socket().watch();
    if (paused_ || input_ended_ || untaken_.size() > Reactor::read_size) {
        receive_.cancel();
        watch.cancel(Ready::to_read);
    } else if (stream_.has_buffered_input()) {
        watch.cancel(Ready::to_read);
        receive_.after_ready_events();
    } else {
        watch.when(Ready::to_read, [this] { receive(); });
    }
}

void Link::flush() {
    switch (stream_.flush()) {
        case Output::sent:
            owner_.on_output_sent();
            break;
        case Output::later:
            stream_.socket().watch().when(Ready::to_write, [this] { flush(); });
            break;
        case Output::failed:
            owner_.on_output_failed();
            break;
    }
}

}  // namespace postern::proxy
