#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/fd.hpp"
#include "launcher/init/archive.hpp"

namespace postern::launcher {

enum class Topic : std::uint8_t {
    // To the fence.
    mapped,
    orders,
    start,
    open_socket,
    // From it.
    staging,
    network,
    forwarded,
    trapped,
    file_attempt,
    ready,
    socket,
    stopped,
    continued,
    exited,  // but what it started runs on
    ended,
    git,  // and its answer
    failed,
    // Between the processes that run an agent's commands.
    command,
    claim,
    question,
    join,
    outcome,
};

struct Message {
    Topic topic = Topic::failed;
    std::string body;
    std::vector<Fd> descriptors;

    template <typename Value>
    Value read() const {
        return Unpacker(body).next<Value>();
    }
};

// One end of a connection between postern and a process of the fence.
class Channel {
public:
    Channel() = default;
    explicit Channel(Fd socket) : socket_(std::move(socket)) {}

    static std::pair<Channel, Channel> pair();

    // A peer that is gone is no error here: receive() tells why it went.
    template <typename Value = bool>
    void send(Topic topic, const Value& value = {}, const std::vector<int>& descriptors = {}) const {
        Packer packer;
        packer(value);
        send_bytes(topic, packer.bytes, descriptors);
    }

    // Sends the exception that is being handled. The peer's receive() throws it again.
    void send_failure() const;

    // Blocks. Gives nothing once the peer is gone, or if the socket is non-blocking and the peer pauses too long.
    std::optional<Message> receive(std::size_t most_bytes = std::string::npos) const;

    // The same, for when only `topic` will do.
    Message expect(Topic topic) const;

    bool has_news() const;
    int descriptor() const { return socket_.get(); }

private:
    void send_bytes(Topic topic, const std::string& body, const std::vector<int>& descriptors) const;

    Fd socket_;
};

}  // namespace postern::launcher
