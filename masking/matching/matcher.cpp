#include "masking/matching/matcher.hpp"

#include <algorithm>
#include <bit>
#include <cstring>
#include <span>

#include "masking/encoding.hpp"

namespace postern {
namespace {

constexpr std::size_t gram_bytes = 4;
constexpr std::size_t widest_stride = anchor_bytes - gram_bytes + 1;

// For each byte at the start of a needle, how the text may spell it.
using SpelledStart = std::span<const std::vector<Spelling>>;

std::uint32_t gram_at(const char* bytes) {
    std::uint32_t gram = 0;
    std::memcpy(&gram, bytes, gram_bytes);
    return gram;
}

unsigned char byte_of(char c) {
    return static_cast<unsigned char>(c);
}

// Calls `found` with each gram that starts with `start` and goes on with a spelling of `rest`.
template <typename Found>
void complete_gram(const std::string& start, SpelledStart rest, const Found& found) {
    if (start.size() >= gram_bytes) return found(gram_at(start.data()));
    if (rest.empty()) return;
    for (const Spelling& next : rest.front()) {
        complete_gram(start + next.text, rest.subspan(std::min(next.bytes, rest.size())), found);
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

}  // namespace

Matcher::Matcher(std::vector<Needle> needles) : needles_(std::move(needles)), stride_(widest_stride) {
    for (const Needle& needle : needles_) stride_ = std::min(stride_, needle.text.reveal().size() - gram_bytes + 1);
    for (std::size_t byte = 0; byte < may_be_in_needle_.size(); ++byte) {
        may_be_in_needle_[byte] = is_letter_or_digit(static_cast<char>(byte));
    }
    for (const char c : std::string_view("-_+/=.%\\")) may_be_in_needle_[byte_of(c)] = true;
    for (std::uint32_t needle = 0; needle < needles_.size(); ++needle) {
        add_grams(needle);
        add_start(needle);
    }
    std::ranges::sort(grams_, {}, &Gram::bytes);

    // About one sample in 200 passes by chance, and the table of sixteen secrets fits the first-level cache.
    const std::size_t bits = std::clamp<std::size_t>(std::bit_floor(grams_.size() * 128), 1 << 9, 1 << 22);
    shift_ = 32 - std::countr_zero(bits);
    table_.resize(bits / 64);
    for (const Gram& gram : grams_) table_[slot(gram.bytes) / 64] |= std::uint64_t{1} << slot(gram.bytes) % 64;
}

Matcher::~Matcher() {
    if (!grams_.empty()) explicit_bzero(grams_.data(), grams_.size() * sizeof(Gram));
    explicit_bzero(table_.data(), table_.size() * sizeof(std::uint64_t));
}

void Matcher::add_grams(std::uint32_t needle) {
    const auto start = spelled_start(needles_[needle]);
    const std::uint32_t within_stride = (1U << stride_) - 1;
    std::array<std::uint32_t, anchor_bytes + gram_bytes> offsets_of{1};  // of each byte's spelling, as in Gram
    for (std::size_t at = 0; at < stride_; ++at) {
        for (const Spelling& spelling : start[at]) {
            const auto rest = SpelledStart(start).subspan(std::min(at + spelling.bytes, start.size()));
            for (std::size_t skipped = 0; skipped < spelling.text.size(); ++skipped) {
                const std::uint32_t offsets = (offsets_of[at] << skipped) & within_stride;
                if (offsets == 0) break;
                complete_gram(spelling.text.substr(skipped), rest,
                              [&](std::uint32_t bytes) { grams_.push_back({bytes, needle, offsets}); });
            }
            offsets_of[at + spelling.bytes] |= (offsets_of[at] << spelling.text.size()) & within_stride;
        }
    }
}

void Matcher::add_start(std::uint32_t needle) {
    const std::string_view text = needles_[needle].text.reveal();
    for (const char c : text) may_be_in_needle_[byte_of(c)] = true;
    if (!needles_[needle].is_escaped) longest_ = std::max(longest_, text.size());
    for (const Spelling& first : spellings_of_first(text)) {
        auto& starting = starting_with_[byte_of(first.text[0])];
        if (starting.empty() || starting.back() != needle) starting.push_back(needle);
    }
}

Comparison Matcher::compare(std::string_view text, std::size_t needle, std::size_t checked) const {
    const std::string_view sought = needles_[needle].text.reveal();
    if (!needles_[needle].is_escaped) return compare_spelled(text, sought, checked);
    if (!sought.starts_with(text.substr(0, std::min(checked, sought.size())))) return {};
    return text.size() < sought.size() ? Comparison{.undecided = true} : Comparison{sought.size()};
}

std::optional<Match> Matcher::find(std::string_view text) const {
    const std::uint64_t* const table = table_.data();
    for (std::size_t at = stride_ - 1; at + gram_bytes <= text.size(); at += stride_) {
        const std::uint32_t sample = gram_at(text.data() + at);
        if ((table[slot(sample) / 64] >> slot(sample) % 64 & 1) == 0) [[likely]]
            continue;
        if (const auto match = match_around(text, at, sample)) return match;
    }
    return std::nullopt;
}

std::optional<Match> Matcher::match_around(std::string_view text, std::size_t sample_at, std::uint32_t sample) const {
    std::optional<Match> best;
    auto gram = std::ranges::lower_bound(grams_, sample, {}, &Gram::bytes);
    for (; gram != grams_.end() && gram->bytes == sample; ++gram) {
        for (std::uint32_t offsets = gram->offsets; offsets != 0; offsets &= offsets - 1) {
            const std::size_t at = sample_at - std::countr_zero(offsets);
            if (best && best->at < at) continue;
            const Comparison found = compare(text.substr(at), gram->needle, std::string_view::npos);
            if (found.length == 0) continue;
            const bool is_better = !best || at < best->at || found.length > best->length ||
                                   (found.length == best->length && gram->needle < best->needle);
            if (is_better) best = Match{at, found.length, gram->needle, found.escapes};
        }
    }
    return best;
}

// No needle that the text ends in can start before this.
std::size_t Matcher::earliest_start(std::string_view text) const {
    std::size_t characters_left = longest_ + longest_escape;
    std::size_t at = text.size();
    while (at > 0 && characters_left > 0 && may_be_in_needle_[byte_of(text[at - 1])]) {
        const char c = text[--at];
        if (c == '%') characters_left += 2;
        if (c == '\\') characters_left += longest_escape - 1;
        --characters_left;
    }
    return at;
}

std::size_t Matcher::undecided_from(std::string_view text) const {
    for (std::size_t at = earliest_start(text); at < text.size(); ++at) {
        for (const std::uint32_t needle : starting_with_[byte_of(text[at])]) {
            if (compare(text.substr(at), needle, needles_[needle].telling_bytes).undecided) return at;
        }
    }
    return text.size();
}

}  // namespace postern
