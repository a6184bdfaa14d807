#include "policy/path_pattern.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/request_path.hpp"

namespace postern {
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

}  // namespace

PathPattern PathPattern::parse(std::string_view text) {
    if (text.find_first_of("?#") != std::string_view::npos) throw Error("a rule cannot match a query or a fragment");
    if (lowered(text).find("%2a") != std::string::npos) throw Error("a rule cannot match a literal *");
    const auto readings = path_readings(text);
    if (readings.empty()) throw Error("its path has a dot segment, a backslash, or a broken or double escape");
    PathPattern pattern;
    pattern.segments_ = readings.front();
    for (const auto& segment : pattern.segments_) {
        if (segment != "**" && segment.find("**") != std::string::npos) {
            throw Error("** must be a whole segment, as in /docs/**");
        }
    }
    return pattern;
}

std::optional<PathPattern> PathPattern::of(const Segments& path) {
    const auto has_star = [](const std::string& segment) { return segment.find('*') != std::string::npos; };
    if (path.empty() || std::ranges::any_of(path, has_star)) return {};
    PathPattern pattern;
    pattern.segments_ = path;
    return pattern;
}

bool PathPattern::matches(const Segments& path) const {
    return glob(segments_, path, "**", segment_matches);
}

// The other's stars are matched as plain text, which only a star of this pattern can absorb.
bool PathPattern::covers(const PathPattern& other) const {
    return glob(segments_, other.segments_, "**", [](const std::string& mine, const std::string& theirs) {
        return theirs != "**" && segment_matches(mine, theirs);
    });
}

PathPattern PathPattern::in_lower_case() const {
    PathPattern result = *this;
    for (auto& segment : result.segments_) segment = lowered(segment);
    return result;
}

std::string PathPattern::text() const {
    std::string text;
    for (const auto& segment : segments_) {
        text += '/';
        for (const char letter : segment) {
            const bool reserved = std::string_view("%/?# ").find(letter) != std::string_view::npos;
            text += reserved ? fmt::format("%{:02x}", int{letter}) : std::string(1, letter);
        }
    }
    return text;
}

}  // namespace postern
