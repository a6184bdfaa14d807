#include "proxy/http1/reply_head.hpp"

#include "base/text.hpp"

namespace postern {
namespace {

std::string_view take_line(std::string_view& text) {
    auto line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    return line;
}

}  // namespace

std::optional<std::size_t> head_size(std::string_view input, std::size_t searched) {
    constexpr auto none = std::string_view::npos;
    for (auto at = input.find('\n', searched < 2 ? 0 : searched - 2); at != none; at = input.find('\n', at + 1)) {
        if (input.substr(at + 1).starts_with('\n')) return at + 2;
        if (input.substr(at + 1).starts_with("\r\n")) return at + 3;
    }
    return std::nullopt;
}

void mend_reply_head(std::string_view head, std::string& mended) {
    const auto status_line = take_line(head);
    mended.assign(status_line).append(status_line.size() == std::string_view("HTTP/1.1 200").size() ? " \r\n" : "\r\n");
    std::string lengths;
    bool has_coding = false;
    for (auto line = take_line(head); !line.empty(); line = take_line(head)) {
        const bool is_folded = line.front() == ' ' || line.front() == '\t';
        const auto colon = is_folded ? 0 : std::min(line.find(':'), line.size());
        auto name = line.substr(0, colon);
        while (name.ends_with(' ') || name.ends_with('\t')) name.remove_suffix(1);
        has_coding = has_coding || equals_ignoring_case(name, "Transfer-Encoding");
        std::string& place = equals_ignoring_case(name, "Content-Length") ? lengths : mended;
        place.append(name).append(line.substr(colon)).append("\r\n");
    }
    // An origin that was unsure of its framing is not trusted with another request.
    mended.append(has_coding && !lengths.empty() ? "Connection: close\r\n" : std::string_view(lengths)).append("\r\n");
}

}  // namespace postern
