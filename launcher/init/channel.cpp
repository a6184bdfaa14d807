#include "launcher/init/channel.hpp"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/limits.hpp"
#include "launcher/refusal.hpp"

namespace postern::launcher {
namespace {

constexpr std::size_t most_descriptors = limits::command_descriptors + 1;  // and a terminal

struct MessageHead {
    std::size_t size;
    std::size_t topic;
};

struct Failure {
    std::string text;
    bool by_kernel = false;
    FenceStep step = FenceStep::other;
    int code = 0;

    auto fields(auto& archive) { return archive(text, by_kernel, step, code); }
};

struct Envelope {
    explicit Envelope(MessageHead& head) : part{&head, sizeof head} {}

    iovec part;
    alignas(cmsghdr) std::array<char, CMSG_SPACE(most_descriptors * sizeof(int))> control{};
    msghdr message{nullptr, 0, &part, 1, control.data(), control.size()};
};

std::vector<Fd> descriptors_in(msghdr& message) {
    std::vector<Fd> descriptors;
    if (const cmsghdr* rights = CMSG_FIRSTHDR(&message)) {
        std::array<int, most_descriptors + 1> numbers{};  // the padding has room for one more
        const auto size = rights->cmsg_len - CMSG_LEN(0);
        std::memcpy(numbers.data(), CMSG_DATA(rights), size);
        for (std::size_t index = 0; index < size / sizeof(int); ++index) descriptors.emplace_back(numbers.at(index));
    }
    return descriptors;
}

// An event loop makes the sockets that it watches non-blocking.
ssize_t when_ready(const Fd& socket, short event, const auto& transfer) {
    constexpr auto pause = std::chrono::milliseconds(limits::message_pause).count();
    for (pollfd wait{socket.get(), event};;) {
        const auto count = TEMP_FAILURE_RETRY(transfer());
        if (count >= 0 || errno != EAGAIN || TEMP_FAILURE_RETRY(::poll(&wait, 1, pause)) <= 0) return count;
    }
}

}  // namespace

std::pair<Channel, Channel> Channel::pair() {
    std::array<int, 2> ends{};
    checked(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "cannot make a channel to the fence");
    return {Channel(Fd(ends[0])), Channel(Fd(ends[1]))};
}

void Channel::send_bytes(Topic topic, const std::string& body, const std::vector<int>& descriptors) const {
    if (descriptors.size() > most_descriptors) throw Error("too many descriptors for one message");
    MessageHead head{body.size(), static_cast<std::size_t>(topic)};
    Envelope envelope(head);
    const auto size = descriptors.size() * sizeof(int);
    cmsghdr* rights = CMSG_FIRSTHDR(&envelope.message);
    *rights = {CMSG_LEN(size), SOL_SOCKET, SCM_RIGHTS};
    if (size > 0) std::memcpy(CMSG_DATA(rights), descriptors.data(), size);
    envelope.message.msg_controllen = size > 0 ? CMSG_SPACE(size) : 0;
    std::array<iovec, 2> parts{envelope.part, {const_cast<char*>(body.data()), body.size()}};
    envelope.message.msg_iov = parts.data();
    envelope.message.msg_iovlen = parts.size();

    auto count =
        when_ready(socket_, POLLOUT, [&] { return ::sendmsg(socket_.get(), &envelope.message, MSG_NOSIGNAL); });
    // The head goes in one piece. A long body is cut short if postern is stopped meanwhile.
    for (std::size_t sent = count - sizeof head; count > 0 && sent < body.size(); sent += count)
        count = when_ready(socket_, POLLOUT,
                           [&] { return ::send(socket_.get(), &body[sent], body.size() - sent, MSG_NOSIGNAL); });
    if (count < 0 && errno != EPIPE && errno != ECONNRESET) throw_errno("cannot write to the fence's channel");
}

void Channel::send_failure() const {
    try {
        throw;
    } catch (const KernelRefusal& refusal) {
        send(Topic::failed, Failure{refusal.what(), true, refusal.step, refusal.code});
    } catch (const std::exception& error) {
        send(Topic::failed, Failure{error.what()});
    }
}

std::optional<Message> Channel::receive(std::size_t most_bytes) const {
    MessageHead head{};
    Envelope envelope(head);
    const auto read_head = [&] { return ::recvmsg(socket_.get(), &envelope.message, MSG_WAITALL | MSG_CMSG_CLOEXEC); };
    if (when_ready(socket_, POLLIN, read_head) != sizeof head) return std::nullopt;
    if (head.size > most_bytes) throw Error("a message to postern is too large");
    Message received{static_cast<Topic>(head.topic), std::string(head.size, '\0'), descriptors_in(envelope.message)};
    for (std::size_t filled = 0; filled < head.size;) {
        const auto count = when_ready(
            socket_, POLLIN, [&] { return ::recv(socket_.get(), &received.body[filled], head.size - filled, 0); });
        if (count <= 0) return std::nullopt;
        filled += count;
    }
    if (envelope.message.msg_flags & MSG_CTRUNC) throw Error("cannot take the fence's sockets: too many open files");
    if (received.topic != Topic::failed) return received;
    const auto failure = received.read<Failure>();
    if (failure.by_kernel) throw KernelRefusal(failure.step, failure.code, failure.text);
    throw Error(failure.text);
}

Message Channel::expect(Topic topic) const {
    auto received = receive();
    if (!received || received->topic != topic) throw Error("the fence's first process ended unexpectedly");
    return std::move(*received);
}

bool Channel::has_news() const {
    pollfd wait{socket_.get(), POLLIN};
    return TEMP_FAILURE_RETRY(::poll(&wait, 1, 0)) > 0;
}

}  // namespace postern::launcher
