#include <cstdlib>

#include "base/bytes.hpp"
#include "proxy/entry/dns.hpp"

// A reply has the query's id, is the same each time, is hardly larger than the query, and is never answered itself.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    constexpr std::size_t one_address_record = 16;
    const auto query = postern::as_text({data, size});
    postern::proxy::StandInNames names;
    const auto reply = postern::proxy::answer_dns_query(query, names).message;
    if (reply.empty()) return 0;
    if (!reply.starts_with(query.substr(0, 2)) || reply.size() > size + one_address_record) std::abort();
    if (postern::proxy::answer_dns_query(query, names).message != reply) std::abort();
    if (!postern::proxy::answer_dns_query(reply, names).message.empty()) std::abort();
    return 0;
}
