#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "proxy/route/stand_in_names.hpp"

namespace postern::proxy {

// For SRV, TXT or MX records, which only a real name server knows.
struct RecordQuestion {
    policy::Host name;
    policy::Host owner;  // the name without the labels of a service, such as _mongodb._tcp
    std::uint16_t type = 0;
};

struct DnsReply {
    std::string message;  // empty: no reply is due
    bool table_full = false;
    std::optional<RecordQuestion> question;  // if set, `message` says "not implemented" until one of these amends it
    std::optional<policy::IpAddress> stand_in;

    void refuse();
    void fail();

    // Takes the code and the answers from a name server's reply to the question. Its other records would hold real
    // addresses, by which no host is allowed.
    void take_answers(std::string_view outside);

    // For UDP: a long reply is replaced by one that has the client ask again over TCP. Returns whether it was.
    bool truncate();
};

// Answers one DNS query from the table, and asks nobody.
DnsReply answer_dns_query(std::string_view query, StandInNames& names);

}  // namespace postern::proxy
