#include <algorithm>
#include <cstdlib>

#include "base/bytes.hpp"
#include "proxy/entry/dns.hpp"

namespace {

// Whatever a name server sends, the client gets its own id and question, and no records but answers.
void check_as_outside_reply(std::string_view outside) {
    using std::string_view_literals::operator""sv;
    constexpr auto query = "id\1\0\0\1\0\0\0\0\0\0\1a\4test\0\0\x10\0\1"sv;
    postern::proxy::StandInNames names;
    auto reply = postern::proxy::answer_dns_query(query, names);
    reply.take_answers(outside);
    if (reply.message.size() > std::max(query.size(), outside.size())) std::abort();
    reply.truncate();
    if (!reply.message.starts_with("id") || reply.message.size() > 512) std::abort();
    if (!std::string_view(reply.message).substr(8).starts_with(query.substr(8))) std::abort();
}

}  // namespace

// A reply has the query's id, is the same each time, is hardly larger than the query, and is never answered itself.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    constexpr std::size_t one_address_record = 16;
    const auto query = postern::as_text({data, size});
    check_as_outside_reply(query);
    postern::proxy::StandInNames names;
    const auto reply = postern::proxy::answer_dns_query(query, names).message;
    if (reply.empty()) return 0;
    if (!reply.starts_with(query.substr(0, 2)) || reply.size() > size + one_address_record) std::abort();
    if (postern::proxy::answer_dns_query(query, names).message != reply) std::abort();
    if (!postern::proxy::answer_dns_query(reply, names).message.empty()) std::abort();
    return 0;
}
