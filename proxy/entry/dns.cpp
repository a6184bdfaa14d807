#include "proxy/entry/dns.hpp"

#include <arpa/nameser.h>

#include "proxy/io/wire_reader.hpp"

namespace postern::proxy {
namespace {

constexpr std::size_t is_reply_flag = 0x8000;
constexpr std::size_t opcode_bits = 0x7800;
constexpr std::size_t recursion_wanted_flag = 0x0100;
constexpr std::size_t authoritative_and_recursive_flags = 0x0480;
constexpr std::size_t pointer_to_question = 0xc000 + NS_HFIXEDSZ;
constexpr std::size_t seconds_to_live = 600;
constexpr std::size_t service_binding_type = 64;
constexpr std::size_t https_type = 65;

struct DnsAnswer {
    ns_rcode code = ns_r_noerror;
    std::optional<policy::IpAddress> address;
};

void append_two_bytes(std::string& message, std::initializer_list<std::size_t> numbers) {
    for (const std::size_t number : numbers) message += {static_cast<char>(number >> 8U), static_cast<char>(number)};
}

// RFC 1035, 4.1.2. A question has nothing before it that a compressed name could point to.
std::optional<std::string> read_question_name(WireReader& reader) {
    std::string name;
    for (auto label = reader.counted(1); !label.empty(); label = reader.counted(1)) {
        if (label.size() > NS_MAXLABEL || label.find('.') != std::string_view::npos) return std::nullopt;
        name.append(label).append(".");
    }
    return name.size() < NS_MAXCDNAME ? std::optional(name) : std::nullopt;
}

DnsAnswer look_up_stand_in(std::string_view name, std::size_t type, StandInNames& names) {
    const auto host = policy::Host::parse(name);
    if (!host || host->address() || type == ns_t_ptr) return {ns_r_nxdomain};
    if (type == ns_t_aaaa || type == ns_t_cname || type == service_binding_type || type == https_type) return {};
    // An empty answer would claim that the name has no such record, which nobody here knows.
    if (type != ns_t_a) return {ns_r_notimpl};
    // RFC 6761, 6.3.
    if (host->text() == "localhost" || host->text().ends_with(".localhost")) {
        return {ns_r_noerror, policy::IpAddress::parse("127.0.0.1")};
    }
    const auto address = names.address_for(*host);
    return {address ? ns_r_noerror : ns_r_servfail, address};
}

}  // namespace

DnsReply answer_dns_query(std::string_view query, StandInNames& names) {
    WireReader reader(query);
    const auto id = reader.number(2);
    const auto flags = reader.number(2);
    const auto questions = reader.number(2);
    reader.bytes(6);  // the counts of records, which are ignored
    if (reader.ran_out() || (flags & is_reply_flag)) return {};

    const auto name = read_question_name(reader);
    const auto type = reader.number(2);
    const bool internet_class = reader.number(2) == ns_c_in;
    const bool well_formed = name && questions == 1 && !reader.ran_out();
    DnsAnswer answer{well_formed ? ns_r_notimpl : ns_r_formerr};
    if (well_formed && internet_class && (flags & opcode_bits) == 0) answer = look_up_stand_in(*name, type, names);

    std::string reply;
    const auto reply_flags = is_reply_flag | authoritative_and_recursive_flags |
                             (flags & (opcode_bits | recursion_wanted_flag)) | static_cast<std::size_t>(answer.code);
    append_two_bytes(reply, {id, reply_flags, well_formed, answer.address.has_value(), 0, 0});
    if (well_formed) reply += query.substr(NS_HFIXEDSZ, query.size() - reader.rest().size() - NS_HFIXEDSZ);
    if (answer.address) {
        append_two_bytes(reply, {pointer_to_question, ns_t_a, ns_c_in, 0, seconds_to_live, NS_INADDRSZ});
        reply.append(answer.address->bytes().begin(), answer.address->bytes().end());
    }
    return {reply, answer.code == ns_r_servfail};
}

}  // namespace postern::proxy
