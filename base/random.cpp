#include "base/random.hpp"

#include <sys/random.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.hpp"

namespace postern {

std::string random_bytes(std::size_t count) {
    std::string bytes(count, '\0');
    for (std::size_t filled = 0; filled < count;) {
        filled +=
            checked(TEMP_FAILURE_RETRY(::getrandom(&bytes[filled], count - filled, 0)), "cannot get random bytes");
    }
    return bytes;
}

}  // namespace postern
