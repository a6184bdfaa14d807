#include "policy/path_pattern.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/request_path.hpp"

namespace postern::policy {
namespace {

// Matches a sequence against a pattern in which `star` stands for any run of elements. It goes back only to the
// latest star, so no input takes more than pattern × sequence steps.
template <typename Sequence, typename Star, typename Same>
bool glob(const Sequence& pattern, const Sequence& sequence, const Star& star, Same same) {
    std::size_t in_pattern = 0;
    std::size_t in_sequence = 0;
    std::optional<std::pair<std::size_t, std::size_t>> retry;
    while (in_sequence < sequence.size()) {
        if (in_pattern < pattern.size() && pattern[in_pattern] == star) {
            retry = {++in_pattern, in_sequence};
        } else if (in_pattern < pattern.size() && same(pattern[in_pattern], sequence[in_sequence])) {
            ++in_pattern;
            ++in_sequence;
        } else if (retry) {
            in_pattern = retry->first;
            in_sequence = ++retry->second;
        } else {
            return false;
        }
    }
    return std::all_of(pattern.begin() + in_pattern, pattern.end(), [&](const auto& rest) { return rest == star; });
}

bool segment_matches(const std::string& pattern, const std::string& segment) {
    return glob(pattern, segment, '*', std::equal_to());
}

// The inner one's stars are matched as plain text, which only a star of the outer one can absorb.
bool segments_cover(const Segments& outer, const Segments& inner) {
    return glob(outer, inner, "**", [](const std::string& mine, const std::string& theirs) {
        return theirs != "**" && segment_matches(mine, theirs);
    });
}

}  // namespace

PathPattern PathPattern::parse(std::string_view text) {
    if (text.find_first_of("?#") != std::string_view::npos) {
        throw Error("a rule cannot match a query or a fragment: end it before the ? or #");
    }
    if (text.find('{') != std::string_view::npos) throw Error("write * for any one segment, in place of {...}");
    if (lowered(text).find("%2a") != std::string::npos) throw Error("a rule cannot match a literal *");
    PathPattern pattern;
    pattern.readings_ = path_readings(text);
    if (pattern.readings_.empty()) {
        throw Error("its path starts with //, or has a dot segment, a backslash, or a broken or double escape");
    }
    for (const auto& segment : pattern.segments()) {
        if (segment != "**" && segment.find("**") != std::string::npos) {
            throw Error("** must be a whole segment, as in /docs/**");
        }
    }
    return pattern;
}

std::optional<PathPattern> PathPattern::of(const std::vector<Segments>& readings) {
    const auto has_star = [](const std::string& segment) { return segment.find('*') != std::string::npos; };
    if (readings.empty() || readings.front().empty() || std::ranges::any_of(readings.front(), has_star)) return {};
    PathPattern pattern;
    pattern.readings_ = readings;
    return pattern;
}

bool PathPattern::matches(const Segments& path, PatternReading reading) const {
    return std::ranges::any_of(std::span(readings_).first(reading == PatternReading::any ? readings_.size() : 1),
                               [&](const Segments& mine) { return glob(mine, path, "**", segment_matches); });
}

bool PathPattern::covers(const PathPattern& other) const {
    const auto is_covered = [&](const Segments& theirs) {
        return std::ranges::any_of(readings_, [&](const Segments& mine) { return segments_cover(mine, theirs); });
    };
    return segments_cover(segments(), other.segments()) && std::ranges::all_of(other.readings_, is_covered);
}

PathPattern PathPattern::in_lower_case() const {
    PathPattern result = *this;
    for (auto& reading : result.readings_) {
        for (auto& segment : reading) segment = lowered(segment);
    }
    return result;
}

std::string PathPattern::text() const {
    std::string text;
    for (const auto& segment : segments()) {
        text += '/';
        for (const char letter : segment) {
            const bool reserved = std::string_view("%/?#{ ").find(letter) != std::string_view::npos;
            text += reserved ? fmt::format("%{:02x}", int{letter}) : std::string(1, letter);
        }
    }
    return text;
}

}  // namespace postern::policy
