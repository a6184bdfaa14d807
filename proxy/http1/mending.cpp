#include "proxy/http1/mending.hpp"

#include <boost/beast/http/rfc7230.hpp>
#include <boost/url/grammar/lut_chars.hpp>

#include <algorithm>

#include "base/text.hpp"

namespace postern::proxy {
namespace {

constexpr auto nowhere = std::string_view::npos;

// RFC 9110, 5.6.2.
constexpr boost::urls::grammar::lut_chars token_characters(
    "!#$%&'*+-.^_`|~0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz");

// What a head says of its body's extent.
struct Extent {
    std::string lengths;
    bool chunked = false;
};

std::size_t line_end_at_start(std::string_view text) {
    if (text.starts_with('\n')) return 1;
    return text.starts_with("\r\n") ? 2 : 0;
}

std::string_view take_line(std::string_view& text) {
    auto line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    return line;
}

std::string_view take_folded_line(std::string_view& text) {
    auto line = take_line(text);
    while (text.starts_with(' ') || text.starts_with('\t')) line = {line.begin(), take_line(text).end()};
    return line;
}

std::string_view size_in(std::string_view chunk_line) {
    return trimmed(chunk_line.substr(0, chunk_line.find(';')));
}

// RFC 9110, 5.5: spaces may stand for control characters.
void append_mended_field(std::string& text, std::string_view name, std::string_view value) {
    text.append(name).append(":").append(value);
    std::transform(text.end() - std::ssize(value), text.end(), text.end() - std::ssize(value),
                   [](unsigned char c) { return (c < ' ' && c != '\t') || c == 0x7f ? ' ' : c; });
    text += "\r\n";
}

bool is_token_list(std::string_view value) {
    return boost::beast::http::validate_list(boost::beast::http::opt_token_list(value));
}

Extent mend_fields(std::string_view lines, std::string& mended) {
    Extent extent;
    for (auto line = take_folded_line(lines); !line.empty(); line = take_folded_line(lines)) {
        const auto colon = line.find(':');
        const auto name = trimmed(line.substr(0, colon));
        if (colon == nowhere || name.empty() || !std::ranges::all_of(name, token_characters)) continue;
        const auto value = line.substr(colon + 1);
        if (equals_ignoring_case(name, "Content-Length")) {
            append_mended_field(extent.lengths, name, value);
        } else if (equals_ignoring_case(name, "Transfer-Encoding")) {
            for (const auto coding : split_list(value)) {
                if (equals_ignoring_case(coding, "chunked")) {
                    extent.chunked = true;
                } else if (!equals_ignoring_case(coding, "identity")) {
                    append_mended_field(mended, name, coding);  // for the parser to refuse
                }
            }
        } else {
            const bool is_garbled = equals_ignoring_case(name, "Connection") && !is_token_list(trimmed(value));
            append_mended_field(mended, name, is_garbled ? "close" : value);
        }
    }
    return extent;
}

}  // namespace

std::optional<std::size_t> head_size(std::string_view input, std::size_t searched) {
    for (auto at = input.find('\n', searched < 2 ? 0 : searched - 2); at != nowhere; at = input.find('\n', at + 1)) {
        if (const auto size = line_end_at_start(input.substr(at + 1))) return at + 1 + size;
    }
    return std::nullopt;
}

std::optional<std::size_t> chunk_head_size(std::string_view input, std::size_t searched) {
    const std::size_t start = line_end_at_start(input);
    const std::size_t end = input.find('\n', start);
    if (end == nowhere) return std::nullopt;
    const auto size = size_in(input.substr(start, end - start));
    const bool is_last = !size.empty() && size.find_first_not_of('0') == nowhere;
    return is_last ? head_size(input, searched) : end + 1;
}

void mend_reply_head(std::string_view head, std::string& mended) {
    const auto status_line = take_line(head);
    mended.assign(status_line).append(status_line.size() == std::string_view("HTTP/1.1 200").size() ? " \r\n" : "\r\n");
    const Extent extent = mend_fields(head, mended);
    mended += extent.chunked ? "Transfer-Encoding: chunked\r\n" : std::string_view(extent.lengths);
    // An origin that was unsure of its framing is not trusted with another request.
    if (extent.chunked && !extent.lengths.empty()) mended += "Connection: close\r\n";
    mended += "\r\n";
}

void mend_chunk_head(std::string_view head, std::string& mended) {
    const std::size_t start = line_end_at_start(head);
    head.remove_prefix(start);
    mended.assign(start > 0 ? "\r\n" : "").append(size_in(take_line(head))).append("\r\n");
    if (head.empty()) return;
    mend_fields(head, mended);
    mended += "\r\n";
}

}  // namespace postern::proxy
