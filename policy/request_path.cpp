#include "policy/request_path.hpp"

#include <algorithm>
#include <charconv>

#include "base/text.hpp"

namespace postern::policy {
namespace {

// Splits each segment at its slashes.
Segments split_at_slashes(const Segments& path) {
    Segments result;
    for (std::string_view rest : path) {
        while (!rest.empty()) {
            const auto segment = rest.substr(0, rest.find('/'));
            if (!segment.empty()) result.emplace_back(segment);
            rest.remove_prefix(std::min(segment.size() + 1, rest.size()));
        }
    }
    return result;
}

Segments without_parameters(const Segments& path) {
    Segments result;
    for (const auto& segment : path) {
        if (!segment.starts_with(';')) result.push_back(segment.substr(0, segment.find(';')));
    }
    return result;
}

// Windows servers drop trailing dots and spaces, so ".. " counts.
bool is_dot_segment(const std::string& segment) {
    return segment.find_first_not_of(". ") == std::string::npos;
}

bool is_plain(const std::string& segment) {
    if (segment.find('\\') != std::string::npos || printable(segment) != segment) return false;
    // A second round of decoding, as behind a careless reverse proxy, must change nothing.
    for (auto at = segment.find('%'); at != std::string::npos; at = segment.find('%', at + 1)) {
        if (percent_decoded(segment.substr(at, 3))) return false;
    }
    return true;
}

}  // namespace

std::optional<std::string> percent_decoded(std::string_view text) {
    std::string result;
    for (auto at = text.find('%'); at != std::string_view::npos; at = text.find('%')) {
        const auto digits = text.substr(at + 1, 2);
        unsigned char byte = 0;
        if (digits.size() != 2 || std::from_chars(digits.begin(), digits.end(), byte, 16).ptr != digits.end())
            return {};
        result.append(text.substr(0, at)).push_back(static_cast<char>(byte));
        text.remove_prefix(at + 3);
    }
    return result.append(text);
}

std::vector<Segments> path_readings(std::string_view target) {
    const auto path = target.substr(0, target.find('?'));
    // URL parsers take //x/y for the host x, and end a path at #.
    if (!path.starts_with('/') || path.starts_with("//") || path.find('#') != std::string_view::npos) return {};

    Segments literal = split_at_slashes({std::string(path)});
    for (auto& segment : literal) {
        auto decoded = percent_decoded(segment);
        if (!decoded || !is_plain(*decoded)) return {};
        segment = std::move(*decoded);
    }
    std::vector<Segments> readings{std::move(literal)};
    if (path.find_first_of("%;") != std::string_view::npos) {
        for (const auto reread : {without_parameters, split_at_slashes, without_parameters}) {
            for (std::size_t index = 0, count = readings.size(); index < count; ++index) {
                auto reading = reread(readings[index]);
                if (std::ranges::find(readings, reading) == readings.end()) readings.push_back(std::move(reading));
            }
        }
    }
    for (const auto& reading : readings) {
        if (std::ranges::any_of(reading, is_dot_segment)) return {};
    }
    return readings;
}

}  // namespace postern::policy
