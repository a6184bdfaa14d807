#include "policy/repos/push_commands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/repo_rule.hpp"

namespace postern::policy {
namespace {

constexpr std::size_t packet_head_bytes = 4;
constexpr std::size_t packet_bytes = 65520;
constexpr std::string_view flush_packet = "0000";

// With its head. A flush has the length 0.
std::size_t packet_length(std::string_view head) {
    std::size_t length = 0;
    const bool is_number = std::from_chars(head.begin(), head.end(), length, 16).ptr == head.end();
    if (!is_number || (length > 0 && length <= packet_head_bytes) || length > packet_bytes) {
        throw Error("it is not in git's packet format");
    }
    return length;
}

bool is_object_id(std::string_view text) {
    return (text.size() == 40 || text.size() == 64) &&
           text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string_view take_word(std::string_view& line) {
    const auto word = line.substr(0, line.find(' '));
    line.remove_prefix(std::min(word.size() + 1, line.size()));
    return word;
}

void read_push_line(std::string_view line, PushCommands& push) {
    if (line.ends_with('\n')) line.remove_suffix(1);
    if (line.starts_with("push-cert")) throw Error("it is signed, which hides its refs: push without --signed");
    const auto first = take_word(line);
    if (first == "shallow" && is_object_id(line)) return;
    if (!is_object_id(first) || !is_object_id(take_word(line))) throw Error("one of its lines is not a command");
    if (const auto end = line.find('\0'); end != std::string_view::npos && push.refs.empty()) {
        const auto list = line.substr(end + 1);
        if (printable(list) != list) throw Error("its capabilities are not plain text");
        for (const auto word : split_list(list, ' ')) push.capabilities.emplace_back(word.substr(0, word.find('=')));
        line = line.substr(0, end);
    }
    if (!is_ref_name(line)) throw Error("it names a ref that git would not make");
    push.refs.emplace_back(line);
}

std::string packet(std::string_view content) {
    return fmt::format("{:04x}{}", content.size() + packet_head_bytes, content);
}

std::string in_band(char band, std::string_view content) {
    constexpr std::size_t piece = 995;  // fits side-band as well as side-band-64k
    std::string packets;
    for (std::size_t at = 0; at < content.size(); at += piece) {
        packets += packet(band + std::string(content.substr(at, piece)));
    }
    return packets;
}

}  // namespace

std::optional<PushCommands> PushCommands::parse(std::string_view start) {
    PushCommands push;
    while (start.size() >= packet_head_bytes) {
        const auto length = packet_length(start.substr(0, packet_head_bytes));
        if (length == 0) return push;
        if (start.size() < length) break;
        read_push_line(start.substr(packet_head_bytes, length - packet_head_bytes), push);
        start.remove_prefix(length);
    }
    return {};
}

bool PushCommands::asks_for(std::string_view capability) const {
    return std::ranges::count(capabilities, capability) > 0;
}

std::string PushCommands::rejection(std::string_view reason, std::string_view message) const {
    if (!asks_for("report-status") && !asks_for("report-status-v2")) return {};
    auto report = packet("unpack ok\n");
    for (const auto& ref : refs) report += packet(fmt::format("ng {} {}\n", ref, reason).substr(0, packet_bytes - 4));
    report += flush_packet;
    if (!asks_for("side-band-64k") && !asks_for("side-band")) return report;
    return in_band('\2', message) + in_band('\1', report) + std::string(flush_packet);
}

}  // namespace postern::policy
