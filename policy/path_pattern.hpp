#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace postern {

// A path cut at its slashes and percent-decoded, without empty segments.
using Segments = std::vector<std::string>;

// A path such as /docs/**, where `*` stands for any text within a segment and `**` for any number of segments.
class PathPattern {
public:
    static PathPattern parse(std::string_view text);  // throws Error

    // Matches this path alone. There is none for / or for a path with a star.
    static std::optional<PathPattern> of(const Segments& path);

    bool matches(const Segments& path) const;
    bool covers(const PathPattern& other) const;  // may say no for an unusual pair that does

    PathPattern in_lower_case() const;

    const Segments& segments() const { return segments_; }
    std::string text() const;

    bool operator==(const PathPattern&) const = default;

private:
    Segments segments_;
};

}  // namespace postern
