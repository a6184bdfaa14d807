#include "launcher/calls/cover_removals.hpp"

#include <fcntl.h>
#include <sys/syscall.h>

#include <algorithm>
#include <filesystem>

namespace postern::launcher {

void pass_on_removals(CallService& calls, std::vector<std::string> removable, AskPostern ask) {
    if (removable.empty()) return;
    const auto remove = [removable = std::move(removable), ask = std::move(ask)](const Call& call, int folder,
                                                                                 std::size_t index, int flags) {
        auto named = call.path_argument(index).value_or("");
        named.resize(named.find_last_not_of('/') + 1);
        const auto ending = '/' + named.substr(named.rfind('/') + 1);
        if (std::ranges::none_of(removable, [&](const auto& path) { return path.ends_with(ending); }))
            return Answer::proceed();
        std::error_code unknown;
        const auto parent = std::filesystem::path(call.absolute(folder, named).value_or("")).parent_path();
        const auto path = std::filesystem::canonical(parent, unknown).native() + ending;
        if (unknown || std::ranges::count(removable, path) == 0) return Answer::proceed();
        call.will_take_long();
        const auto answer = ask({GitRequest::Kind::remove_output, path, {}, static_cast<unsigned>(flags)});
        return answer.error == 0 ? Answer::succeed() : Answer::fail(answer.error);
    };
    calls.decide({SYS_unlinkat},
                 [remove](const Call& call) { return remove(call, call.int_argument(0), 1, call.int_argument(2)); });
#ifdef SYS_unlink
    calls.decide({SYS_unlink}, [remove](const Call& call) { return remove(call, AT_FDCWD, 0, 0); });
    calls.decide({SYS_rmdir}, [remove](const Call& call) { return remove(call, AT_FDCWD, 0, AT_REMOVEDIR); });
#endif
}

}  // namespace postern::launcher
