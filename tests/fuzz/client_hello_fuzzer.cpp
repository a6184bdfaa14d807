#include <cstdlib>

#include "base/bytes.hpp"
#include "proxy/tls/client_hello.hpp"

// Once a prefix has been decided, no later byte changes the decision.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using postern::proxy::ClientHello;
    const auto input = postern::as_text({data, size});
    const postern::proxy::ClientHello whole = postern::proxy::parse_client_hello(input);
    if (whole.server_name &&
        (whole.status != postern::proxy::ClientHello::Status::complete || whole.server_name->empty()))
        std::abort();
    for (std::size_t cut = 0; cut < size; cut += 1 + size / 16) {
        const postern::proxy::ClientHello part = postern::proxy::parse_client_hello(input.substr(0, cut));
        const bool decided = part.status != postern::proxy::ClientHello::Status::incomplete;
        if (decided && (part.status != whole.status || part.server_name != whole.server_name)) std::abort();
    }
    return 0;
}
