#include "base/error.hpp"

#include <fmt/core.h>

#include <cerrno>
#include <system_error>

namespace postern {

void throw_errno(std::string_view what) {
    const int code = errno;
    throw Error(fmt::format("{}: {}", what, std::generic_category().message(code)));
}

}  // namespace postern
