#include "proxy/io/socket.hpp"

#include <fcntl.h>
#include <linux/sockios.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

#include <cerrno>
#include <system_error>

namespace postern::proxy {

Received Socket::receive(std::span<char> buffer) {
    const auto count = ::recv(watch_.get(), buffer.data(), buffer.size(), MSG_DONTWAIT);
    return {outcome_of_read(count), {buffer.data(), count > 0 ? static_cast<std::size_t>(count) : 0}};
}

Input Socket::receive_into_pipe(int pipe, std::size_t most, std::size_t& piped) {
    const auto count = ::splice(watch_.get(), nullptr, pipe, nullptr, most, SPLICE_F_MOVE | SPLICE_F_NONBLOCK);
    if (count > 0) piped += count;
    return outcome_of_read(count);
}

Input Socket::outcome_of_read(ssize_t count) {
    if (count > 0) {
        batching_.note_read(reactor(), watch_.get(), count);
        return Input::data;
    }
    // The kernel reports a reset once: if a write took the report, the read looks like an orderly end.
    if (count == 0) return error_ == ECONNRESET ? Input::failed : Input::ended;
    if (errno == EAGAIN) return Input::later;
    error_ = errno;
    return Input::failed;
}

void Socket::write(std::string_view bytes) {
    if (!output_failed_) output_.append(bytes);
}

Output Socket::flush() {
    if (output_failed_) return Output::failed;
    if (!output_.empty()) {
        const auto count = ::send(watch_.get(), output_.view().data(), output_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
        const Output outcome = outcome_of_write(count, output_.size());
        if (count > 0) output_.consume(count);
        if (outcome != Output::sent) return outcome;
    }
    if (std::exchange(ending_, false)) ::shutdown(watch_.get(), SHUT_WR);
    return Output::sent;
}

Output Socket::send_from_pipe(int pipe, std::size_t& piped) {
    const auto count = ::splice(pipe, nullptr, watch_.get(), nullptr, piped, SPLICE_F_MOVE | SPLICE_F_NONBLOCK);
    const Output outcome = outcome_of_write(count, piped);
    if (count > 0) piped -= count;
    return outcome;
}

Output Socket::outcome_of_write(ssize_t count, std::size_t wanted) {
    if (count > 0) batching_.note_write(watch_.get());
    if (count >= 0 || errno == EAGAIN) return std::cmp_equal(count, wanted) ? Output::sent : Output::later;
    if (error_ == 0) error_ = errno;
    output_failed_ = true;
    output_.clear();
    return Output::failed;
}

void Socket::end_output() {
    ending_ = true;
}

std::string Socket::failure() const {
    return error_ ? std::generic_category().message(error_) : "the connection was closed";
}

void Socket::reset_on_close() {
    const ::linger abruptly{1, 0};
    ::setsockopt(watch_.get(), SOL_SOCKET, SO_LINGER, &abruptly, sizeof abruptly);
}

bool Socket::has_news() const {
    char byte = 0;
    return ::recv(watch_.get(), &byte, 1, MSG_DONTWAIT | MSG_PEEK) >= 0 || errno != EAGAIN;
}

bool Socket::is_still_sending() const {
    int unsent = 0;
    sockaddr_storage peer{};
    socklen_t size = sizeof peer;
    const bool connected = ::getpeername(watch_.get(), reinterpret_cast<sockaddr*>(&peer), &size) == 0;
    return connected && ::ioctl(watch_.get(), SIOCOUTQNSD, &unsent) == 0 && unsent > 0;
}

bool Socket::is_unreachable_for(std::chrono::milliseconds time) const {
    tcp_info info{};
    socklen_t size = sizeof info;
    return ::getsockopt(watch_.get(), IPPROTO_TCP, TCP_INFO, &info, &size) == 0 &&
           (info.tcpi_retransmits >= 2 || info.tcpi_probes >= 2) && info.tcpi_last_ack_recv >= time.count();
}

}  // namespace postern::proxy
