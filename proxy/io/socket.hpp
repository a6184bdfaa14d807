#pragma once

#include "proxy/io/descriptor_watch.hpp"
#include "proxy/io/read_batching.hpp"
#include "proxy/io/stream.hpp"

namespace postern::proxy {

class Socket final : public Stream {
public:
    Socket(Reactor& reactor, Fd connected)
        : Stream(std::make_shared<Account>(reactor)), watch_(reactor, std::move(connected)), output_(account()) {}

    void write(std::string_view bytes) override;
    Output flush() override;
    std::size_t unsent() const override { return output_.size(); }
    void end_output() override;
    Socket& socket() override { return *this; }
    bool encrypted() const override { return false; }
    std::string failure() const override;

    // These move bytes inside the kernel, and add to or take from `piped`, the count of those in the pipe.
    Input receive_into_pipe(int pipe, std::size_t most, std::size_t& piped);
    Output send_from_pipe(int pipe, std::size_t& piped);

    DescriptorWatch& watch() { return watch_; }

    // The peer will see an error, not an orderly end.
    void reset_on_close();

    // Whether the peer has sent anything or hung up, asked without waiting for the loop to notice.
    bool has_news() const;

    bool is_still_sending() const;

    // The kernel has tried again and again to reach the peer, and has heard nothing for this long. A peer that is only
    // slow, or does not read, still acknowledges.
    bool is_unreachable_for(std::chrono::milliseconds time) const;

private:
    Received receive(std::span<char> buffer) override;
    bool holds_input() const override { return false; }
    Input outcome_of_read(ssize_t count);
    Output outcome_of_write(ssize_t count, std::size_t wanted);

    DescriptorWatch watch_;
    ByteQueue output_;
    ReadBatching batching_;
    int error_ = 0;
    bool output_failed_ = false;
    bool ending_ = false;
};

}  // namespace postern::proxy
