#include "base/files.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>

#include <array>
#include <cerrno>

#include "base/error.hpp"
#include "base/fd.hpp"

namespace postern {

std::string read_all(int descriptor, std::size_t most_bytes, std::string_view name) {
    std::string content;
    std::array<char, 16384> block{};
    for (;;) {
        const auto count = TEMP_FAILURE_RETRY(::read(descriptor, block.data(), block.size()));
        if (count < 0) throw_errno(fmt::format("cannot read {}", name));
        if (count == 0) return content;
        content.append(block.data(), count);
        if (content.size() > most_bytes) throw Error(fmt::format("{} is larger than {} bytes", name, most_bytes));
    }
}

std::string read_file(const std::filesystem::path& path, std::size_t most_bytes) {
    const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
    if (!file) throw_errno(fmt::format("cannot read {}", path.native()));
    return read_all(file.get(), most_bytes, path.native());
}

void write_all(int descriptor, std::string_view bytes, std::string_view name) {
    while (!bytes.empty()) {
        const auto count = TEMP_FAILURE_RETRY(::write(descriptor, bytes.data(), bytes.size()));
        if (count < 0 && errno != EAGAIN) throw_errno(fmt::format("cannot write {}", name));
        if (count >= 0) {
            bytes.remove_prefix(count);
        } else {  // a command can make the stderr that it shares with postern non-blocking
            pollfd writable{descriptor, POLLOUT, 0};
            ::poll(&writable, 1, -1);
        }
    }
}

}  // namespace postern
