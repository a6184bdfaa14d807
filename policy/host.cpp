#include "policy/host.hpp"

#include <idn2.h>

#include <algorithm>
#include <charconv>

#include "base/handle.hpp"
#include "base/text.hpp"

namespace postern::policy {
namespace {

// RFC 1035, 2.3.4.
constexpr std::size_t longest_name = 253;
constexpr std::size_t longest_label = 63;

bool is_decimal_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

std::optional<std::string> to_punycode(std::string_view text) {
    if (text.size() > 4 * longest_name || text.find('\0') != std::string_view::npos) return {};
    char* converted = nullptr;
    const int status = ::idn2_to_ascii_8z(std::string(text).c_str(), &converted, IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL);
    const Handle<char, idn2_free> owned(converted);
    if (status != IDN2_OK) return {};
    return converted;
}

// Lowers `name` and checks its labels in one pass. Underscores are outside RFC 1123, but real names have them.
bool lower_and_check(std::string& name) {
    std::size_t label_size = 0;
    for (char& letter : name) {
        letter = to_lower(letter);
        if (letter == '.') {
            if (label_size == 0) return false;
            label_size = 0;
            continue;
        }
        const bool valid =
            (letter >= 'a' && letter <= 'z') || is_decimal_digit(letter) || letter == '-' || letter == '_';
        if (!valid || ++label_size > longest_label) return false;
    }
    return label_size > 0 && name.size() <= longest_name;
}

// Such a host is an IPv4 address or nothing, never a name (WHATWG URL, "ends in a number").
bool ends_in_number(std::string_view name) {
    const auto label = name.substr(name.rfind('.') + 1);
    if (label.starts_with("0x")) return label.find_first_not_of("0123456789abcdef", 2) == std::string_view::npos;
    return std::ranges::all_of(label, is_decimal_digit);
}

std::optional<Host> host_of_address(std::string_view text) {
    const auto address = IpAddress::parse(text);
    return address ? std::optional(Host(*address)) : std::nullopt;
}

}  // namespace

Host::Host(const IpAddress& address) : text_(address.text()), address_(address) {}

std::optional<Host> Host::parse(std::string_view text) {
    if (text.find(':') != std::string_view::npos) {
        const bool bracketed = text.starts_with('[') && text.ends_with(']');
        return host_of_address(bracketed ? text.substr(1, text.size() - 2) : text);
    }
    Host host;
    if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) {
        host.text_ = text;
    } else {
        host.text_ = to_punycode(text).value_or("");
    }
    if (host.text_.ends_with('.')) host.text_.pop_back();
    if (!lower_and_check(host.text_)) return {};
    if (ends_in_number(host.text_)) return host_of_address(host.text_);
    return host;
}

std::optional<std::uint16_t> parse_port(std::string_view text) {
    std::uint16_t port = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), port);
    if (error != std::errc() || end != text.end() || port == 0) return {};
    return port;
}

std::optional<Destination> Destination::parse(std::string_view authority, std::optional<std::uint16_t> default_port) {
    const auto colon = authority.find(':', authority.starts_with('[') ? authority.find(']') : 0);
    // RFC 3986, 3.2.3: an empty port is the default one.
    const bool has_port = colon != std::string_view::npos && colon + 1 < authority.size();
    const auto port = has_port ? parse_port(authority.substr(colon + 1)) : default_port;
    auto host = Host::parse(authority.substr(0, colon));
    if (!host || !port) return {};
    return Destination{std::move(*host), *port};
}

std::string Destination::text() const {
    const bool is_v6 = host.address() && !host.address()->is_v4();
    return (is_v6 ? '[' + host.text() + ']' : host.text()) + ':' + std::to_string(port);
}

}  // namespace postern::policy
