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
    ready,
    socket,
    stopped,
    continued,
    ended,
    failed,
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

    static std::pair<Channel, Channel> pair();

    // A peer that is gone is no error here: receive() tells why it went. At most two descriptors.
    template <typename Value = bool>
    void send(Topic topic, const Value& value = {}, const std::vector<int>& descriptors = {}) const {
        Packer packer;
        packer(value);
        send_bytes(topic, packer.bytes, descriptors);
    }

    // Sends the exception that is being handled. The peer's receive() throws it again.
    void send_failure() const;

    // Blocks. Gives nothing once the peer is gone.
    std::optional<Message> receive() const;

    // The same, for when only `topic` will do.
    Message expect(Topic topic) const;

    bool has_news() const;
    int descriptor() const { return socket_.get(); }

private:
    explicit Channel(int socket) : socket_(socket) {}

    void send_bytes(Topic topic, const std::string& body, const std::vector<int>& descriptors) const;

    Fd socket_;
};

}  // namespace postern::launcher
