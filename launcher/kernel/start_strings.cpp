#include "launcher/kernel/start_strings.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <cstring>

#include "base/kernel_files.hpp"
#include "base/text.hpp"
#include "launcher/refusal.hpp"

namespace postern::launcher {

// The kernel's own record, because `environ` no longer leads to a variable that was unset.
void forget_start_strings(const char* new_name) {
    constexpr std::size_t first_field = 3;  // after the name, as proc(5) counts
    constexpr std::size_t arguments_start = 48;
    constexpr std::size_t arguments_end = 49;
    constexpr std::size_t environment_end = 51;

    const auto status = read_kernel_file("/proc/self/stat");
    const auto fields = split_list(std::string_view(status).substr(status.rfind(')') + 1), ' ');
    require(fields.size() > environment_end - first_field, FenceStep::proc, "cannot read /proc/self/stat");
    const auto address = [&](std::size_t field) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr)
        return reinterpret_cast<char*>(std::stoull(std::string(fields[field - first_field])));
    };
    char* const start = address(arguments_start);
    ::explicit_bzero(start, address(environment_end) - start);
    std::string_view(new_name).copy(start, address(arguments_end) - start - 1);
    checked(::prctl(PR_SET_NAME, new_name), "cannot rename the fence's first process");
    environ = nullptr;
}

}  // namespace postern::launcher
