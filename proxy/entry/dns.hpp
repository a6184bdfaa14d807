#pragma once

#include <string>
#include <string_view>

#include "proxy/route/stand_in_names.hpp"

namespace postern::proxy {

struct DnsReply {
    std::string message;  // empty: no reply is due
    bool table_full = false;
};

// Answers one DNS query from the table, and asks nobody.
DnsReply answer_dns_query(std::string_view query, StandInNames& names);

}  // namespace postern::proxy
