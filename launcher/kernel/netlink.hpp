#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/fd.hpp"

namespace postern::launcher {

// The bytes of a kernel structure.
template <typename Plain>
std::string bytes_of(const Plain& value) {
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

// Attributes nest and follow each other by joining their bytes.
std::string netlink_attribute(std::uint16_t type, std::string_view payload);
std::string netlink_message(std::uint16_t type, std::uint16_t flags, std::string_view payload);

class Netlink {
public:
    explicit Netlink(int protocol);

    // Returns false, with errno set, if the kernel refuses any of the messages.
    bool request(std::string_view messages) const;

private:
    Fd socket_;
};

}  // namespace postern::launcher
