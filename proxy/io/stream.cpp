#include "proxy/io/stream.hpp"

#include <sys/ioctl.h>

#include "proxy/io/socket.hpp"

namespace postern::proxy {

Received Stream::read(std::span<char> buffer) {
    if (unread_.empty()) return receive(buffer.first(std::min(buffer.size(), account_->buffer_size())));
    const std::size_t count = unread_.view().copy(buffer.data(), buffer.size());
    unread_.consume(count);
    return {Input::data, {buffer.data(), count}};
}

bool Stream::has_unread_data() {
    int waiting = 0;
    return !unread_.empty() || (::ioctl(socket().watch().get(), FIONREAD, &waiting) == 0 && waiting > 0);
}

void Stream::unread(std::string_view bytes) {
    const std::string rest(unread_.view());
    unread_.clear();
    unread_.append(bytes);
    unread_.append(rest);
}

}  // namespace postern::proxy
