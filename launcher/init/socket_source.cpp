#include "launcher/init/socket_source.hpp"

#include <sys/socket.h>

namespace postern::launcher {
namespace {

struct SocketKind {
    int family = 0;
    int type = 0;
    int protocol = 0;

    auto fields(auto& archive) { return archive(family, type, protocol); }
};

}  // namespace

// Each request brings the channel for its answer.
Fd SocketSource::open(int family, int type, int protocol) const try {
    auto [ours, theirs] = Channel::pair();
    requests_.send(Topic::open_socket, SocketKind{family, type, protocol}, {theirs.descriptor()});
    theirs = {};
    auto answer = ours.expect(Topic::socket);
    return answer.descriptors.empty() ? Fd() : std::move(answer.descriptors.front());
} catch (const Error&) {
    return {};
}

bool answer_socket_request(const Channel& requests) {
    auto request = requests.receive();
    if (!request) return false;
    const auto kind = request->read<SocketKind>();
    const Fd socket(::socket(kind.family, kind.type | SOCK_NONBLOCK | SOCK_CLOEXEC, kind.protocol));
    Channel(std::move(request->descriptors.at(0)))
        .send(Topic::socket, true, socket ? std::vector{socket.get()} : std::vector<int>{});
    return true;
}

}  // namespace postern::launcher
