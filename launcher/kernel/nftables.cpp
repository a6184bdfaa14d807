#include "launcher/kernel/nftables.hpp"

#include <arpa/inet.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <linux/netlink.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/tcp.h>

#include <cstddef>

#include "launcher/kernel/netlink.hpp"

namespace postern::launcher {
namespace {

constexpr std::uint32_t tcp_flags_offset = 13;

std::string nft_number(std::uint16_t type, std::uint32_t value) {
    return netlink_attribute(type, bytes_of(htonl(value)));
}

std::string nft_name(std::uint16_t type, const std::string& name) {
    return netlink_attribute(type, name + '\0');
}

std::string nft_nest(std::uint16_t type, const std::string& attributes) {
    return netlink_attribute(type | NLA_F_NESTED, attributes);
}

std::string nft_data(std::uint16_t type, const std::string& value) {
    return nft_nest(type, netlink_attribute(NFTA_DATA_VALUE, value));
}

std::string nft_expression(const std::string& name, const std::string& attributes) {
    return nft_nest(NFTA_LIST_ELEM, nft_name(NFTA_EXPR_NAME, name) + nft_nest(NFTA_EXPR_DATA, attributes));
}

std::string nft_compare(std::uint32_t operation, const std::string& value) {
    return nft_expression("cmp", nft_number(NFTA_CMP_SREG, NFT_REG_1) + nft_number(NFTA_CMP_OP, operation) +
                                     nft_data(NFTA_CMP_DATA, value));
}

std::string nft_load(std::uint32_t header, std::uint32_t offset, std::size_t length) {
    return nft_expression("payload", nft_number(NFTA_PAYLOAD_DREG, NFT_REG_1) + nft_number(NFTA_PAYLOAD_BASE, header) +
                                         nft_number(NFTA_PAYLOAD_OFFSET, offset) +
                                         nft_number(NFTA_PAYLOAD_LEN, static_cast<std::uint32_t>(length)));
}

std::string nft_set(std::uint32_t target, const std::string& data) {
    return nft_expression("immediate", nft_number(NFTA_IMMEDIATE_DREG, target) + nft_nest(NFTA_IMMEDIATE_DATA, data));
}

std::string match_tcp(std::uint32_t operation) {
    return nft_expression("meta", nft_number(NFTA_META_DREG, NFT_REG_1) + nft_number(NFTA_META_KEY, NFT_META_L4PROTO)) +
           nft_compare(operation, {IPPROTO_TCP});
}

// Only the first packet needs steering: the others find their socket by its addresses.
std::string match_opening_packet() {
    return nft_load(NFT_PAYLOAD_TRANSPORT_HEADER, tcp_flags_offset, 1) +
           nft_expression("bitwise", nft_number(NFTA_BITWISE_SREG, NFT_REG_1) +
                                         nft_number(NFTA_BITWISE_DREG, NFT_REG_1) + nft_number(NFTA_BITWISE_LEN, 1) +
                                         nft_data(NFTA_BITWISE_MASK, {TH_SYN | TH_ACK}) +
                                         nft_data(NFTA_BITWISE_XOR, {'\0'})) +
           nft_compare(NFT_CMP_EQ, {TH_SYN});
}

std::string match_beyond_loopback(int family) {
    const auto prefix = family == AF_INET ? std::string{IN_LOOPBACKNET} : bytes_of(in6addr_loopback);
    const std::uint32_t offset = family == AF_INET ? offsetof(iphdr, daddr) : offsetof(ip6_hdr, ip6_dst);
    return nft_load(NFT_PAYLOAD_NETWORK_HEADER, offset, prefix.size()) + nft_compare(NFT_CMP_NEQ, prefix);
}

std::string steer_to_loopback(int family, std::uint16_t port) {
    const auto address = family == AF_INET ? bytes_of(htonl(INADDR_LOOPBACK)) : bytes_of(in6addr_loopback);
    return nft_set(NFT_REG_1, netlink_attribute(NFTA_DATA_VALUE, address)) +
           nft_set(NFT_REG_2, netlink_attribute(NFTA_DATA_VALUE, bytes_of(htons(port)))) +
           nft_expression("tproxy", nft_number(NFTA_TPROXY_FAMILY, family) +
                                        nft_number(NFTA_TPROXY_REG_ADDR, NFT_REG_1) +
                                        nft_number(NFTA_TPROXY_REG_PORT, NFT_REG_2));
}

// Netfilter numbers the two IP families as sockets do.
std::string nft_add(int family, std::uint16_t what, const std::string& attributes) {
    return netlink_message(static_cast<std::uint16_t>(NFNL_SUBSYS_NFTABLES << 8 | what), NLM_F_CREATE,
                           bytes_of(nfgenmsg{static_cast<std::uint8_t>(family)}) + attributes);
}

std::string chain_with_rule(int family, const std::string& name, std::uint32_t hook, const std::string& rule) {
    return nft_add(
               family, NFT_MSG_NEWCHAIN,
               nft_name(NFTA_CHAIN_TABLE, "postern") + nft_name(NFTA_CHAIN_NAME, name) +
                   nft_nest(NFTA_CHAIN_HOOK, nft_number(NFTA_HOOK_HOOKNUM, hook) + nft_number(NFTA_HOOK_PRIORITY, 0))) +
           nft_add(family, NFT_MSG_NEWRULE,
                   nft_name(NFTA_RULE_TABLE, "postern") + nft_name(NFTA_RULE_CHAIN, name) +
                       nft_nest(NFTA_RULE_EXPRESSIONS, rule));
}

}  // namespace

std::string capture_rules(int family, std::uint16_t port) {
    const auto batch = bytes_of(nfgenmsg{AF_UNSPEC, NFNETLINK_V0, htons(NFNL_SUBSYS_NFTABLES)});
    const auto drop = nft_set(NFT_REG_VERDICT, nft_nest(NFTA_DATA_VERDICT, nft_number(NFTA_VERDICT_CODE, NF_DROP)));
    return netlink_message(NFNL_MSG_BATCH_BEGIN, 0, batch) +
           nft_add(family, NFT_MSG_NEWTABLE, nft_name(NFTA_TABLE_NAME, "postern")) +
           chain_with_rule(family, "in", NF_INET_PRE_ROUTING,
                           match_tcp(NFT_CMP_EQ) + match_opening_packet() + match_beyond_loopback(family) +
                               steer_to_loopback(family, port)) +
           chain_with_rule(family, "out", NF_INET_LOCAL_OUT,
                           match_tcp(NFT_CMP_NEQ) + match_beyond_loopback(family) + drop) +
           netlink_message(NFNL_MSG_BATCH_END, 0, batch);
}

}  // namespace postern::launcher
