#include <cstdlib>

#include "base/bytes.hpp"
#include "proxy/entry/socks5.hpp"
#include "proxy/route/refusal.hpp"

namespace postern {
namespace {

// A parser takes nothing until its message is whole, and the message needs every byte that it took.
template <typename Message>
std::optional<Message> fuzz_socks_parser(std::optional<Message> (*parse)(std::string_view&),
                                         std::string_view input) try {
    std::string_view rest = input;
    auto message = parse(rest);
    if (message.has_value() == (rest.size() == input.size())) std::abort();
    std::string_view one_short = input.substr(0, input.size() - rest.size() - 1);
    if (message && parse(one_short)) std::abort();
    return message;
} catch (const proxy::Refusal&) {
    return std::nullopt;
}

}  // namespace
}  // namespace postern

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace postern;
    const auto input = as_text({data, size});
    fuzz_socks_parser(proxy::socks5::parse_greeting, input);
    fuzz_socks_parser(proxy::socks5::parse_password, input);
    const auto request = fuzz_socks_parser(proxy::socks5::parse_request, input);
    if (request && request->destination &&
        policy::Destination::parse(request->destination->text()) != request->destination) {
        std::abort();
    }
    return 0;
}
