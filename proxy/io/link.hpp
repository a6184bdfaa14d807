#pragma once

#include "proxy/io/socket.hpp"

namespace postern::proxy {

// Drives a stream for a codec: reads unless paused, keeps what the codec could not take yet, and sends all that one
// event wrote in one go. The owner is only ever called from the top of the loop.
class Link {
public:
    class Owner {
    public:
        virtual ~Owner() = default;

        // Takes what it can off the front of `input`. The rest is offered again with more, or after offer_again().
        virtual void on_input(std::string_view& input) = 0;
        virtual void on_input_end(Input how) = 0;
        virtual void on_output_sent() = 0;
        virtual void on_output_failed() = 0;
    };

    Link(Stream& stream, Owner& owner);
    ~Link();

    void write(std::string_view bytes);
    void end_output();
    bool congested() const { return stream_.unsent() >= stream_.account()->buffer_size(); }

    void pause(bool paused);
    void offer_again();
    bool holds_input() const { return !untaken_.empty(); }

    // The owner hears no more. Input that it has not taken goes back to the stream when the Link is destroyed.
    void stop();

    Stream& stream() { return stream_; }

private:
    void receive();
    void offer(std::string_view fresh);
    void await_input();
    void flush();

    Stream& stream_;
    Owner& owner_;
    ByteQueue untaken_;
    Deferred receive_;
    Deferred offer_;
    Deferred flush_;
    bool paused_ = false;
    bool input_ended_ = false;
    bool stopped_ = false;
};

}  // namespace postern::proxy
