#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace postern::policy {

// A path cut at its slashes and percent-decoded, without empty segments.
using Segments = std::vector<std::string>;

// Which readings of a pattern count. See path_readings().
enum class PatternReading : std::uint8_t { as_written, any };

// A path such as /docs/**, where `*` stands for any text within a segment and `**` for any number of segments.
class PathPattern {
public:
    static PathPattern parse(std::string_view text);  // throws Error

    // Matches the path that has these readings, alone. There is none for / or for a path with a star.
    static std::optional<PathPattern> of(const std::vector<Segments>& readings);

    bool matches(const Segments& path, PatternReading reading = PatternReading::as_written) const;
    bool covers(const PathPattern& other) const;  // may say no for an unusual pair that does

    PathPattern in_lower_case() const;

    const Segments& segments() const { return readings_.front(); }
    std::string text() const;

    bool operator==(const PathPattern&) const = default;

private:
    std::vector<Segments> readings_;  // never empty; the first is as written
};

}  // namespace postern::policy
