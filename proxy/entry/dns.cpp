#include "proxy/entry/dns.hpp"

#include <arpa/nameser.h>

#include "proxy/io/wire_reader.hpp"

namespace postern::proxy {
namespace {

constexpr std::size_t is_reply_flag = 0x8000;
constexpr std::size_t opcode_bits = 0x7800;
constexpr std::size_t recursion_wanted_flag = 0x0100;
constexpr std::size_t authoritative_and_recursive_flags = 0x0480;
constexpr std::size_t truncated_flag = 0x0200;
constexpr std::size_t code_bits = 0xf;
constexpr std::size_t pointer_to_question = 0xc000 + NS_HFIXEDSZ;
constexpr std::size_t seconds_to_live = 600;
constexpr std::size_t service_binding_type = 64;
constexpr std::size_t https_type = 65;

struct DnsAnswer {
    ns_rcode code = ns_r_noerror;
    std::optional<policy::IpAddress> address;
    std::optional<RecordQuestion> question;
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

// RFC 6761, 6.3.
bool is_localhost(const policy::Host& host) {
    return host.text() == "localhost" || host.text().ends_with(".localhost");
}

// RFC 8552: up to two labels that start with an underscore name a service of the host behind them.
std::optional<RecordQuestion> record_question(const policy::Host& name, std::size_t type) {
    constexpr std::size_t longest_service_label = 20;
    std::string_view rest = name.text();
    for (int count = 0; count < 2 && rest.starts_with('_') && rest.find('.') <= longest_service_label; ++count)
        rest.remove_prefix(rest.find('.') + 1);
    const auto owner = policy::Host::parse(rest);
    const bool is_known = type == ns_t_srv || type == ns_t_txt || type == ns_t_mx;
    if (!is_known || !owner || owner->address() || is_localhost(*owner)) return std::nullopt;
    return RecordQuestion{name, *owner, static_cast<std::uint16_t>(type)};
}

// The last label is empty, or is a pointer to the rest.
void skip_record_name(WireReader& reader) {
    std::size_t size = reader.number(1);
    for (; size != 0 && size <= NS_MAXLABEL; size = reader.number(1)) reader.bytes(size);
    if (size != 0) reader.bytes(1);
}

std::size_t question_end(std::string_view message) {
    WireReader reader(message);
    reader.bytes(NS_HFIXEDSZ);
    skip_record_name(reader);
    reader.bytes(NS_QFIXEDSZ);
    return message.size() - reader.rest().size();
}

// Keeps the reply's question, and gives it these answers. `flags` take the place of its code.
void amend_reply(std::string& reply, std::size_t flags, std::size_t count = 0, std::string_view answers = {}) {
    std::string head;
    append_two_bytes(head, {(WireReader(reply.substr(2, 2)).number(2) & ~code_bits) | flags, 1, count});
    reply.resize(question_end(reply));
    reply.replace(2, head.size(), head).append(answers);
}

DnsAnswer look_up_stand_in(std::string_view name, std::size_t type, StandInNames& names) {
    const auto host = policy::Host::parse(name);
    if (!host || host->address() || type == ns_t_ptr) return {ns_r_nxdomain};
    if (type == ns_t_aaaa || type == ns_t_cname || type == service_binding_type || type == https_type) return {};
    // An empty answer would claim that the name has no such record, which nobody here knows.
    if (type != ns_t_a) return {.code = ns_r_notimpl, .question = record_question(*host, type)};
    if (is_localhost(*host)) return {ns_r_noerror, policy::IpAddress::parse("127.0.0.1")};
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
    return {reply, answer.code == ns_r_servfail, answer.question, answer.address};
}

void DnsReply::refuse() {
    amend_reply(message, ns_r_refused);
}

void DnsReply::fail() {
    amend_reply(message, ns_r_servfail);
}

// The two questions have one length, so the names in the answers still point where they did.
void DnsReply::take_answers(std::string_view outside) {
    const auto start = question_end(outside);
    WireReader head(outside);
    head.bytes(2);
    const auto code = head.number(2) & code_bits;
    head.bytes(2);
    const auto count = head.number(2);
    WireReader records(outside.substr(start));
    for (std::size_t index = 0; index < count && !records.ran_out(); ++index) {
        skip_record_name(records);
        records.bytes(NS_RRFIXEDSZ - 2);
        records.counted(2);
    }
    if (start != question_end(message) || records.ran_out()) {
        fail();
        return;
    }
    amend_reply(message, code, count, outside.substr(start, outside.size() - start - records.rest().size()));
}

bool DnsReply::truncate() {
    if (message.size() <= NS_PACKETSZ) return false;
    amend_reply(message, truncated_flag);
    return true;
}

}  // namespace postern::proxy
