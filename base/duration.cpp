#include "base/duration.hpp"

#include <array>
#include <charconv>
#include <cstdint>

#include "base/text.hpp"

namespace postern {

std::optional<std::chrono::seconds> parse_duration(std::string_view text) {
    using namespace std::chrono;
    constexpr std::string_view unit_letters = "smhdw";
    constexpr std::array<seconds, 5> units = {seconds(1), minutes(1), hours(1), days(1), weeks(1)};
    constexpr years longest{100};  // leaves room to count in nanoseconds

    text = trimmed(text);
    if (text == "0") return seconds(0);
    seconds total{};
    do {
        std::uint32_t count = 0;
        const auto [unit_at, error] = std::from_chars(text.begin(), text.end(), count);
        if (error != std::errc() || unit_at == text.end()) return std::nullopt;
        const auto unit = unit_letters.find(to_lower(*unit_at));
        if (unit == std::string_view::npos) return std::nullopt;
        total += count * units.at(unit);
        if (total > longest) return std::nullopt;
        text = trimmed({unit_at + 1, text.end()});
    } while (!text.empty());
    return total;
}

}  // namespace postern
