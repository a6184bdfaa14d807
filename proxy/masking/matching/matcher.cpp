#include "proxy/masking/matching/matcher.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "proxy/masking/matching/encoding.hpp"

namespace postern::masking {
namespace {

constexpr std::size_t gram_bytes = 4;
constexpr std::size_t widest_stride = anchor_bytes - gram_bytes + 1;

// For each byte at the start of a needle, how the text may spell it.
using SpelledStart = std::span<const std::vector<Spelling>>;

template <typename Number>
Number number_at(std::string_view text, std::size_t at = 0) {
    Number number = 0;
    std::memcpy(&number, &text[at], sizeof number);
    return number;
}

unsigned char byte_of(char c) {
    return static_cast<unsigned char>(c);
}

// Calls `found` with each number whose bytes start with `start` and go on with a spelling of `rest`.
template <typename Number, typename Found>
void complete(const std::string& start, SpelledStart rest, const Found& found) {
    if (start.size() >= sizeof(Number)) return found(number_at<Number>(start));
    if (rest.empty()) return;
    for (const Spelling& next : rest.front()) {
        complete<Number>(start + next.text, rest.subspan(std::min(next.bytes, rest.size())), found);
    }
}

std::vector<std::vector<Spelling>> spelled_start(const Needle& needle) {
    const std::string_view text = needle.text.reveal();
    std::vector<std::vector<Spelling>> start(std::min(text.size(), anchor_bytes));
    for (std::size_t at = 0; at < start.size(); ++at) {
        start[at] = needle.is_escaped ? std::vector<Spelling>{{{text[at]}}} : spellings_of_first(text.substr(at));
    }
    return start;
}

// Calls `found(bytes, offsets)` with each gram that a spelling has at an offset below `stride`.
template <typename Found>
void for_each_gram(SpelledStart start, std::size_t stride, const Found& found) {
    const std::uint32_t within_stride = (1U << stride) - 1;
    std::array<std::uint32_t, anchor_bytes + gram_bytes> offsets_of{1};  // where each byte's spelling may stand
    for (std::size_t at = 0; at < stride; ++at) {
        for (const Spelling& spelling : start[at]) {
            const auto rest = start.subspan(std::min(at + spelling.bytes, start.size()));
            for (std::size_t skipped = 0; skipped < spelling.text.size(); ++skipped) {
                const std::uint32_t offsets = (offsets_of[at] << skipped) & within_stride;
                if (offsets == 0) break;
                complete<std::uint32_t>(spelling.text.substr(skipped), rest,
                                        [&](std::uint32_t bytes) { found(bytes, offsets); });
            }
            offsets_of[at + spelling.bytes] |= (offsets_of[at] << spelling.text.size()) & within_stride;
        }
    }
}

}  // namespace

// At most one number in 128 passes by chance, and the table for sixteen secrets fits the first-level cache.
Matcher::BitTable::BitTable(std::size_t count)
    : words_(std::clamp<std::size_t>(std::bit_ceil(count * 2), 8, 1 << 16)),
      shift_(32 - std::countr_zero(words_.size() * 64)) {}

void Matcher::BitTable::wipe() {
    explicit_bzero(words_.data(), words_.size() * sizeof(std::uint64_t));
}

Matcher::Matcher(std::vector<Needle> needles)
    : needles_(std::move(needles)), stride_(widest_stride), first_pairs_(needles_.size() * 4) {
    for (const Needle& needle : needles_) stride_ = std::min(stride_, needle.text.reveal().size() - gram_bytes + 1);
    for (std::size_t byte = 0; byte < may_be_in_needle_.size(); ++byte) {
        may_be_in_needle_[byte] = is_letter_or_digit(static_cast<char>(byte));
    }
    for (const char c : std::string_view("-_+/=.%\\&#;")) may_be_in_needle_[byte_of(c)] = true;
    grams_.reserve(needles_.size() * 2 * widest_stride);
    for (std::uint32_t needle = 0; needle < needles_.size(); ++needle) add_needle(needle);
    index_grams();
}

Matcher::~Matcher() {
    grams_.resize(grams_.capacity());
    if (!grams_.empty()) explicit_bzero(grams_.data(), grams_.size() * sizeof(Gram));
    gram_table_.wipe();
}

void Matcher::add_needle(std::uint32_t needle) {
    const std::string_view text = needles_[needle].text.reveal();
    for (const char c : text) may_be_in_needle_[byte_of(c)] = true;
    if (!needles_[needle].is_escaped) longest_ = std::max(longest_, text.size());

    const auto start = spelled_start(needles_[needle]);
    for_each_gram(start, stride_,
                  [&](std::uint32_t bytes, std::uint32_t offsets) { grams_.push_back({bytes, offsets}); });
    complete<std::uint16_t>("", start, [&](std::uint16_t pair) { first_pairs_.add(pair); });
    for (const Spelling& first : start.front()) {
        auto& starting = starting_with_[byte_of(first.text[0])];
        if (starting.empty() || starting.back() != needle) starting.push_back(needle);
    }
}

void Matcher::index_grams() {
    std::ranges::sort(grams_, {}, &Gram::bytes);
    for (std::size_t index = grams_.size(); index > 1; --index) {
        if (grams_[index - 2].bytes == grams_[index - 1].bytes) grams_[index - 2].offsets |= grams_[index - 1].offsets;
    }
    grams_.erase(std::ranges::unique(grams_, {}, &Gram::bytes).begin(), grams_.end());
    gram_table_ = BitTable(grams_.size());
    for (const Gram& gram : grams_) gram_table_.add(gram.bytes);
}

// Those that `text` may start with, in order.
inline std::span<const std::uint32_t> Matcher::needles_starting(std::string_view text) const {
    if (text.size() > 1 && !first_pairs_.may_have(number_at<std::uint16_t>(text))) return {};
    return starting_with_[byte_of(text[0])];
}

Comparison Matcher::compare(std::string_view text, std::size_t needle, std::size_t checked) const {
    const std::string_view sought = needles_[needle].text.reveal();
    if (!needles_[needle].is_escaped) return compare_spelled(text, sought, checked);
    if (!sought.starts_with(text.substr(0, std::min(checked, sought.size())))) return {};
    return text.size() < sought.size() ? Comparison{.undecided = true} : Comparison{sought.size()};
}

std::optional<Match> Matcher::find(std::string_view text) const {
    for (std::size_t at = stride_ - 1; at + gram_bytes <= text.size(); at += stride_) {
        const auto sample = number_at<std::uint32_t>(text, at);
        if (gram_table_.may_have(sample)) [[unlikely]] {
            if (const auto match = match_around(text, at, sample)) return match;
        }
    }
    return std::nullopt;
}

std::optional<Match> Matcher::match_around(std::string_view text, std::size_t sample_at, std::uint32_t sample) const {
    const auto gram = std::ranges::lower_bound(grams_, sample, {}, &Gram::bytes);
    if (gram == grams_.end() || gram->bytes != sample) return std::nullopt;
    for (std::uint32_t offsets = gram->offsets; offsets != 0; offsets -= std::bit_floor(offsets)) {
        Match best{sample_at + 1 - std::bit_width(offsets)};
        const std::string_view rest = text.substr(best.at);
        for (const std::uint32_t needle : needles_starting(rest)) {
            const Comparison found = compare(rest, needle, std::string_view::npos);
            if (found.length > best.length) best = {best.at, found.length, needle, found.escapes};
        }
        if (best.length > 0) return best;
    }
    return std::nullopt;
}

// No needle that the text ends in can start before this.
std::size_t Matcher::earliest_start(std::string_view text) const {
    std::size_t characters_left = longest_ + longest_escape;
    std::size_t at = text.size();
    while (at > 0 && characters_left > 0 && may_be_in_needle_[byte_of(text[at - 1])]) {
        const char c = text[--at];
        if (c == '%') characters_left += 2;
        if (c == '\\' || c == '&') characters_left += longest_escape - 1;
        --characters_left;
    }
    return at;
}

std::size_t Matcher::undecided_from(std::string_view text) const {
    for (std::size_t at = earliest_start(text); at < text.size(); ++at) {
        for (const std::uint32_t needle : needles_starting(text.substr(at))) {
            if (compare(text.substr(at), needle, needles_[needle].telling_bytes).undecided) return at;
        }
    }
    return text.size();
}

}  // namespace postern::masking
