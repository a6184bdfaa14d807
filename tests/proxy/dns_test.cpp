#include "proxy/entry/dns.hpp"

#include <doctest/doctest.h>

#include "base/bytes.hpp"

namespace postern::proxy {
namespace {

std::string dns_query(const std::string& labels, char type) {
    using std::string_literals::operator""s;
    return "id\1\0\0\1\0\0\0\0\0\0"s + labels + "\0\0"s + type + "\0\1"s;
}

int dns_code(const std::string& reply) {
    return reply.at(3) & 15;
}

}  // namespace

TEST_CASE("a connection to the address in an answer means the name that was asked for") {
    StandInNames names;
    const auto reply = answer_dns_query(dns_query("\3API\4test", 1), names).message;
    CHECK(reply.starts_with("id"));
    const auto address =
        policy::IpAddress::v4(std::span<const std::uint8_t, 4>(byte_data(reply) + reply.size() - 4, 4));
    CHECK(names.meant_by({policy::Host(address), 22}).text() == "api.test:22");
    CHECK(names.meant_by(*policy::Destination::parse("44.128.0.2:22")).text() == "44.128.0.2:22");
}

TEST_CASE("what cannot be answered is an error, not an empty result") {
    StandInNames names;
    const auto code = [&](const std::string& query) { return dns_code(answer_dns_query(query, names).message); };
    CHECK(code(dns_query("\1a\4test", 28)) == 0);  // the name has no IPv6 address here
    CHECK(code(dns_query("\1a\4test", 16)) == 4);
    CHECK(code(dns_query("\3a b\4test", 1)) == 3);
    CHECK(code(dns_query("\3a.b\4test", 1)) == 1);
    CHECK(code(dns_query("\xc0\x0c", 1)) == 1);
    CHECK(answer_dns_query("short", names).message.empty());
}

}  // namespace postern::proxy
