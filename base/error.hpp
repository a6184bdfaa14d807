#pragma once

#include <stdexcept>
#include <string_view>

namespace postern {

// postern cannot go on. The text is for the user: it names the cause and, where there is one, the cure.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

// Throws "WHAT: No such file or directory", from errno.
[[noreturn]] void throw_errno(std::string_view what);

// Returns the result of a system call, or throws if it is negative.
template <typename Result>
Result checked(Result result, std::string_view what) {
    if (result < 0) throw_errno(what);
    return result;
}

}  // namespace postern
