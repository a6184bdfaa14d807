#include <cstdlib>

#include "base/bytes.hpp"
#include "launcher/init/archive.hpp"
#include "policy/shell/entry_match.hpp"
#include "policy/shell/line_parts.hpp"
#include "run/commands/messages.hpp"

namespace {

using namespace postern;

bool is_fetch(std::span<const policy::ShellWord> command) {
    return policy::command_starts_with(command, {"git", "fetch"}, [](const std::string& /*word*/) { return true; });
}

bool is_request(std::string_view bytes) try {
    return !launcher::Unpacker(bytes).next<run::CommandRequest>().command.empty();
} catch (const Error&) {
    return false;
}

}  // namespace

// What a fence can send: a line, which changes only if it has parts, and a request.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    const std::vector<std::string> command{"sh", "-c", std::string(as_text({data, size}))};
    const auto split = policy::split_command(command, is_fetch);
    if (split.parts.empty() && split.command != command) std::abort();
    for (const auto& part : split.parts)
        if (part.admits(std::vector<std::string>{"curl", "fetch"})) std::abort();
    is_request(command.back());
    return 0;
}
