#include <cstdlib>

#include "base/bytes.hpp"
#include "run/signing/agent_protocol.hpp"

// What is passed on for signing names git's namespace right at the start of its data.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace std::string_view_literals;
    namespace protocol = postern::run::agent_protocol;
    auto message = postern::as_text({data, size});
    if (!protocol::asks_for_git_signature(message)) return 0;
    message.remove_prefix(1);
    protocol::take_string(message);
    if (!protocol::take_string(message).value_or("").starts_with("SSHSIG\0\0\0\3git"sv)) std::abort();
    return 0;
}
