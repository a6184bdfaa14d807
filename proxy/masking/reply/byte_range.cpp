#include "proxy/masking/reply/byte_range.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/error.hpp"
#include "base/text.hpp"
#include "proxy/masking/reply/content_codings.hpp"

namespace postern::masking {
namespace {

bool take_word(std::string_view& text, std::string_view word) {
    if (!equals_ignoring_case(text.substr(0, word.size()), word)) return false;
    text = trimmed(text.substr(word.size()));
    return true;
}

std::optional<std::uint64_t> take_position(std::string_view& text) {
    std::uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc()) return std::nullopt;
    text = {end, text.end()};
    return std::min(number, std::uint64_t{1} << 62);  // leaves room to add to it
}

// They are of the bytes that the origin sent.
void remove_checksums(http::Fields& fields) {
    for (std::size_t index = fields.size(); index-- > 0;) {
        const std::string name = lowered(fields[index].name);
        if (name == "content-md5" || name == "content-digest" || name.starts_with("x-amz-checksum-"))
            fields.erase(index);
    }
}

class PartFilter final : public http::BodyFilter {
public:
    PartFilter(std::unique_ptr<http::BodyFilter> filter, ByteRange::Part part)
        : filter_(std::move(filter)), left_(part) {}

    std::string_view next(std::string_view& input) override {
        return first_wanted([&] { return filter_->next(input); });
    }
    std::string_view finish() override {
        return first_wanted([&] { return filter_->finish(); });
    }

private:
    template <typename Produce>
    std::string_view first_wanted(Produce produce) {
        for (std::string_view piece = produce(); !piece.empty(); piece = produce()) {
            const auto skipped = std::min<std::uint64_t>(left_.skipped, piece.size());
            piece = piece.substr(skipped, left_.size);
            left_ = {left_.skipped - skipped, left_.size - piece.size()};
            if (!piece.empty()) return piece;
        }
        return {};
    }

    std::unique_ptr<http::BodyFilter> filter_;
    ByteRange::Part left_;
};

}  // namespace

std::optional<ByteRange> ByteRange::widen(http::RequestHead& head, std::uint64_t margin) {
    // Azure has a second name for the field, and takes both for the place of an upload too.
    const std::string_view name = head.fields.find("x-ms-range") ? "x-ms-range" : "Range";
    if (head.method == "HEAD" || head.method == "PUT" || !head.fields.find(name)) return std::nullopt;
    const std::string value = joined_values(head.fields, name);
    std::string_view rest = value;
    // Other units, such as "items", count no bytes.
    if (lowered(value).find("bytes") == std::string::npos) return std::nullopt;

    head.fields.remove("x-ms-range");
    head.fields.remove("range");
    if (!take_word(rest, "bytes=")) return std::nullopt;
    const auto first = take_position(rest);
    const bool has_dash = take_word(rest, "-");
    const auto last = take_position(rest);
    if (!has_dash || !rest.empty() || (!first && !last) || (last && first > last)) return std::nullopt;
    head.fields.add(name, fmt::format("bytes={}-{}", first ? std::to_string(*first - std::min(*first, margin)) : "",
                                      last ? std::to_string(*last + margin) : ""));
    return ByteRange(first, last, margin);
}

ByteRange::Part ByteRange::narrow(http::ResponseHead& head) const {
    std::string_view rest = head.fields.find("content-range").value_or("");
    const auto start = take_word(rest, "bytes") ? take_position(rest) : std::nullopt;
    const auto last = take_word(rest, "-") ? take_position(rest) : std::nullopt;
    if (!start || !last || *last < *start || !take_word(rest, "/")) throw Error("its 206 has no valid Content-Range");
    const std::string total(rest);

    const std::uint64_t end = *start + std::min(head.content_length.value_or(*last + 1), *last + 1 - *start);
    const std::uint64_t wanted_start = std::max(*start, first_ ? *first_ : end - std::min(end, *last_));
    // An origin may send less than was asked for, and the margin must then come out of what it did send.
    const bool reaches_end = take_position(rest) == end;
    const std::uint64_t safe_end = reaches_end ? end : end - std::min(end, margin_);
    const std::uint64_t wanted_end = first_ && last_ ? std::min(safe_end, *last_ + 1) : safe_end;
    if ((!reaches_end && wanted_end <= wanted_start) || (*start > 0 && wanted_start - *start < margin_)) {
        throw Error("its 206 is too short to be checked for secrets");
    }
    const std::uint64_t size = wanted_end - std::min(wanted_start, wanted_end);
    if (size != end - *start) remove_checksums(head.fields);
    head.content_length = size;
    head.fields.remove("content-range");
    head.fields.add("Content-Range", size > 0 ? fmt::format("bytes {}-{}/{}", wanted_start, wanted_end - 1, total)
                                              : fmt::format("bytes */{}", total));
    if (size == 0) {  // only the margin exists
        head.status = 416;
        head.reason = "Range Not Satisfiable";
    }
    return {wanted_start - *start, size};
}

std::unique_ptr<http::BodyFilter> only_part(std::unique_ptr<http::BodyFilter> filter, ByteRange::Part part) {
    return std::make_unique<PartFilter>(std::move(filter), part);
}

}  // namespace postern::masking
