#include "run/watching.hpp"

#include "launcher/kernel/socket_owner.hpp"

namespace postern::run {

audit::ProcessFinder process_finder(launcher::InsideSockets& inside, std::shared_ptr<const RunRecorder> recorder) {
    const auto tables =
        std::make_shared<std::pair<Fd, Fd>>(std::move(inside.processes), std::move(inside.socket_table));
    return [tables, recorder = std::move(recorder)](const ConnectionEnds& ends) {
        auto process = launcher::find_socket_owner(tables->first, tables->second, ends);
        return process ? std::optional(recorder->shown(std::move(*process))) : std::nullopt;
    };
}

}  // namespace postern::run
