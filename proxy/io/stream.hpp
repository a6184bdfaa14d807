#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "proxy/io/byte_queue.hpp"

namespace postern::proxy {

class Socket;

enum class Input : std::uint8_t {
    data,
    later,
    ended,      // the peer ended its side in good order
    truncated,  // the connection under TLS ended, but TLS did not
    failed,
};

struct Received {
    Input status = Input::later;
    std::string_view bytes;
};

enum class Output : std::uint8_t { sent, later, failed };

// Bytes both ways, with or without TLS. Nothing blocks: write() queues, and flush() sends what it can.
class Stream {
public:
    explicit Stream(std::shared_ptr<Account> account) : account_(std::move(account)), unread_(account_) {}
    Stream(const Stream&) = delete;
    virtual ~Stream() = default;

    Received read(std::span<char> buffer);

    // Puts bytes back, for the next protocol on this stream to read first.
    void unread(std::string_view bytes);

    // Whether read() may have something although the socket is not readable.
    bool has_buffered_input() const { return !unread_.empty() || holds_input(); }

    // Asks the kernel too.
    bool has_unread_data();

    virtual void write(std::string_view bytes) = 0;
    virtual Output flush() = 0;
    virtual std::size_t unsent() const = 0;

    // Ends this side, once all that is queued has been flushed.
    virtual void end_output() = 0;

    virtual Socket& socket() = 0;
    virtual bool encrypted() const = 0;

    // Why a read or flush failed.
    virtual std::string failure() const = 0;

    Reactor& reactor() const { return account_->reactor(); }
    const std::shared_ptr<Account>& account() const { return account_; }

private:
    virtual Received receive(std::span<char> buffer) = 0;
    virtual bool holds_input() const = 0;

    std::shared_ptr<Account> account_;
    ByteQueue unread_;
};

}  // namespace postern::proxy
