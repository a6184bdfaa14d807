#include "launcher/calls/socket_files.hpp"

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <optional>

#include "base/error.hpp"
#include "base/kernel_files.hpp"

namespace postern::launcher {
namespace {

constexpr std::size_t path_offset = offsetof(sockaddr_un, sun_path);
constexpr std::size_t fewest_between_sweeps = 32;

std::optional<std::pair<dev_t, ino_t>> socket_file_id(const Fd& file) {
    struct stat status{};
    if (::fstat(file.get(), &status) != 0 || !S_ISSOCK(status.st_mode)) return std::nullopt;
    return std::pair(status.st_dev, status.st_ino);
}

std::size_t descriptor_limit() {
    rlimit limit{};
    checked(::getrlimit(RLIMIT_NOFILE, &limit), "cannot read the limit on descriptors");
    return limit.rlim_cur;
}

}  // namespace

SocketAddress SocketAddress::of_file(const Fd& file) {
    SocketAddress address{{AF_UNIX}, sizeof(sockaddr_un)};
    descriptor_path(file.get())
        .copy(reinterpret_cast<char*>(&address.bytes) + path_offset, sizeof(sockaddr_un::sun_path));
    return address;
}

std::string SocketAddress::path() const {
    if (size <= path_offset || bytes.ss_family != AF_UNIX) return {};
    const std::string_view text(reinterpret_cast<const char*>(&bytes) + path_offset, size - path_offset);
    return std::string(text.substr(0, text.find('\0')));
}

// With one of a connected pair, which the kernel turns down only after it has looked at the other side.
int probe_socket_file(const Fd& file, int type) {
    std::array<int, 2> ends{};
    if (::socketpair(AF_UNIX, type | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends.data()) != 0) return errno;
    const std::array pair{Fd(ends[0]), Fd(ends[1])};
    const auto address = SocketAddress::of_file(file);
    return ::connect(pair[0].get(), address.get(), address.size) == 0 ? 0 : errno;
}

void SocketFiles::add_allowed(Fd file) {
    if (const auto id = socket_file_id(file)) allowed_.try_emplace(*id, std::move(file));
}

// A file whose socket was closed is dead for good. Sweeping those out each time that the number has doubled costs a
// constant time for each socket.
void SocketFiles::add_own(Fd file) {
    const auto id = socket_file_id(file);
    if (!id) return;
    if (own_.size() >= next_sweep_) {
        std::erase_if(own_, [](const auto& own) { return probe_socket_file(own.second, SOCK_DGRAM) == ECONNREFUSED; });
        const auto room = std::min(own_.size(), (descriptor_limit() - own_.size()) / 4);
        next_sweep_ = own_.size() + std::max(room, fewest_between_sweeps);
    }
    own_.try_emplace(*id, std::move(file));
}

bool SocketFiles::contains(const Fd& file) const {
    const auto id = socket_file_id(file);
    return id && (own_.contains(*id) || allowed_.contains(*id));
}

}  // namespace postern::launcher
