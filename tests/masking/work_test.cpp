#include "base/limits.hpp"
#include "proxy/masking/reply/coding.hpp"
#include "tests/masking/compressors.hpp"
#include "tests/masking/support.hpp"

namespace postern::testing {
namespace {

struct FilterEffort {
    std::size_t calls = 0;
    std::size_t most_memory = 0;
};

FilterEffort effort_for(http::ResponseHead head, std::string_view body) {
    masking::Vault vault = vault_of({token});
    const auto filter = exchange_with(vault).mask_reply(head);
    FilterEffort effort;
    for (; !filter->next(body).empty() || filter->has_more(); ++effort.calls)
        effort.most_memory = std::max(effort.most_memory, filter->memory());
    CHECK(body.empty());
    return effort;
}

}  // namespace

TEST_CASE("a decoder gives way after a bounded amount, with or without output, and says what it keeps") {
    constexpr std::size_t size = 2UL << 20U;
    constexpr std::size_t fewest_calls = size / (2 * limits::decoded_step_bytes);
    for (const Compressor& compressor : compressors) {
        INFO(compressor.coding);
        const std::string wire = compressor.compress_whole(std::string(size, '\0'));
        const auto body = effort_for(reply_with({{"Content-Encoding", compressor.coding}}, wire.size()), wire);
        CHECK(body.calls >= fewest_calls);
        CHECK(body.most_memory >= (compressor.coding == "br" ? size : 1UL << 15U));

        std::string message = "\1";
        masking::append_big_endian(message, wire.size(), 4);
        const auto head = reply_with({{"Content-Type", "application/grpc"}, {"grpc-encoding", compressor.coding}});
        CHECK(effort_for(head, message + wire).calls >= fewest_calls);
    }
}

}  // namespace postern::testing
