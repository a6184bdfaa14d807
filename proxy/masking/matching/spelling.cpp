#include "proxy/masking/matching/spelling.hpp"

#include <boost/locale/utf.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <iterator>
#include <optional>

#include "proxy/masking/matching/encoding.hpp"

namespace postern::masking {
namespace {

namespace utf = boost::locale::utf;

constexpr std::string_view short_json_escapes = "/\"\\'";  // the last is Python's and JavaScript's

// What XML writers and HTML templates escape. The first five have names.
constexpr std::string_view entity_characters = "<>&\"'/+=`";
constexpr std::array<std::string_view, 5> named_entities{"&lt;", "&gt;", "&amp;", "&quot;", "&apos;"};

// One character of a text.
struct Character {
    std::size_t width = 0;  // in the text; 0 if the text ends inside its escape
    std::array<char, 4> bytes{};
    std::size_t size = 1;

    std::string_view value() const { return {bytes.data(), size}; }
};

// Reads an escape such as "\u" and four digits. No result: `text` does not start with one.
std::optional<Character> read_number(std::string_view text, std::string_view lead, std::size_t digits,
                                     unsigned& number) {
    text = text.substr(0, lead.size() + digits);
    if (text.size() <= lead.size()) return lead.starts_with(text) ? std::optional(Character{}) : std::nullopt;
    if (!text.starts_with(lead)) return std::nullopt;
    if (std::from_chars(text.begin() + lead.size(), text.end(), number, 16).ptr != text.end()) return std::nullopt;
    return Character{text.size() == lead.size() + digits ? text.size() : 0, {static_cast<char>(number)}};
}

std::optional<Character> read_json_escape(std::string_view text) {
    if (text.size() > 1 && short_json_escapes.find(text[1]) != std::string_view::npos) return Character{2, {text[1]}};
    unsigned point = 0;
    auto character = read_number(text, "\\u", 4, point);
    if (!character || character->width == 0) return character;
    if (point >= 0xd800 && point < 0xdc00) {
        unsigned low = 0;
        character = read_number(text.substr(6), "\\u", 4, low);
        if (!character || character->width == 0) return character;
        point = 0x10000 + ((point & 0x3ff) << 10) + (low & 0x3ff);
        character->width = 12;
    }
    character->size = utf::utf_traits<char>::encode(point, character->bytes.data()) - character->bytes.data();
    return character;
}

std::optional<Character> read_entity(std::string_view text) {
    text = text.substr(0, longest_escape);
    const auto* const end =
        std::find_if_not(text.begin() + 1, text.end(), [](char c) { return c == '#' || is_letter_or_digit(c); });
    if (end == text.end()) return text.size() < longest_escape ? std::optional(Character{}) : std::nullopt;
    text = {text.begin(), end + 1};
    if (const auto* const named = std::ranges::find(named_entities, text); named != named_entities.end()) {
        return Character{text.size(), {entity_characters[named - named_entities.begin()]}};
    }
    if (!text.starts_with("&#") || *end != ';') return std::nullopt;
    const bool is_hex = text[2] == 'x';
    char c = 0;
    if (std::from_chars(&text[is_hex ? 3 : 2], end, c, is_hex ? 16 : 10).ptr != end) return std::nullopt;
    if (!is_letter_or_digit(c) && entity_characters.find(c) == std::string_view::npos) return std::nullopt;
    return Character{text.size(), {c}};
}

bool has_percent(Escapes escapes) {
    return escapes == Escapes::percent || escapes == Escapes::both;
}

Character read_character(std::string_view text, Escapes escapes) {
    std::optional<Character> escaped;
    unsigned byte = 0;
    if (text[0] == '%' && has_percent(escapes)) escaped = read_number(text, "%", 2, byte);
    if (text[0] == '\\' && (escapes == Escapes::json || escapes == Escapes::both)) escaped = read_json_escape(text);
    if (text[0] == '&' && escapes == Escapes::entities) escaped = read_entity(text);
    return escaped.value_or(Character{1, {text[0]}});
}

// Sets `met_escape` if reading other escapes could give another result.
Comparison compare_with(std::string_view text, std::string_view needle, std::size_t checked, Escapes escapes,
                        bool& met_escape) {
    std::size_t at = 0;
    for (std::size_t done = 0; done < needle.size();) {
        if (at == text.size()) return {.undecided = true};
        met_escape |= text[at] == '%' || text[at] == '\\' || text[at] == '+' || text[at] == '&';
        const Character character = read_character(text.substr(at), escapes);
        if (done < checked) {
            if (character.width != 1 && done < anchor_bytes && is_letter_or_digit(needle[done])) return {};
            const bool is_space = text[at] == '+' && needle[done] == ' ' && has_percent(escapes);
            if (character.width != 0 && !is_space && !needle.substr(done).starts_with(character.value())) return {};
        }
        if (character.width == 0) return {.undecided = true};
        at += character.width;
        done += character.size;
    }
    return {at, escapes};
}

void add_json_spellings(std::string_view needle, std::vector<Spelling>& spellings) {
    const char* end = needle.begin();
    const auto point = utf::utf_traits<char>::decode(end, needle.end());
    if (point == utf::illegal || point == utf::incomplete) return;
    std::u16string units;
    utf::utf_traits<char16_t>::encode(point, std::back_inserter(units));
    Spelling lower{"", static_cast<std::size_t>(end - needle.begin())};
    Spelling upper = lower;
    for (const unsigned unit : units) {
        lower.text += fmt::format("\\u{:04x}", unit);
        upper.text += fmt::format("\\u{:04X}", unit);
    }
    spellings.insert(spellings.end(), {lower, upper});
    if (short_json_escapes.find(needle[0]) != std::string_view::npos) spellings.push_back({{'\\', needle[0]}});
}

void add_entity_spellings(char c, std::vector<Spelling>& spellings) {
    const std::size_t which = entity_characters.find(c);
    if (which == std::string_view::npos) return;
    if (which < named_entities.size()) spellings.push_back({std::string(named_entities.at(which))});
    for (const char* format : {"&#{};", "&#0{};", "&#x{:x};", "&#x{:X};"}) {
        spellings.push_back({fmt::format(fmt::runtime(format), int{c})});
    }
}

std::string escaped_like(std::string_view escape, char letter) {
    if (escape[0] == '%') return fmt::format("%{:02X}", int{letter});
    if (escape[0] == '\\') return fmt::format("\\u{:04x}", int{letter});
    return fmt::format("&#{:0{}};", int{letter}, escape.size() - 3);
}

// Spends one escape of the needle's spelling on the same character of the replacement, or else on its last letter.
void spend_escape(std::string_view escape, const Character& character, std::vector<std::string>& characters) {
    if (character.size != 1) return;
    if (const auto same = std::ranges::find(characters, character.value()); same != characters.end()) {
        *same = escape;
        return;
    }
    const auto letter = std::ranges::find_if(characters.rbegin(), characters.rend(),
                                             [](const std::string& text) { return is_letter_or_digit(text[0]); });
    if (letter == characters.rend()) return;
    if (auto text = escaped_like(escape, letter->front()); text.size() == escape.size()) *letter = std::move(text);
}

// Calls `found(escape, character)`.
template <typename Found>
void for_each_escape(std::string_view spelling, Escapes escapes, const Found& found) {
    while (!spelling.empty()) {
        const Character character = read_character(spelling, escapes);
        if (character.width > 1) found(spelling.substr(0, character.width), character);
        spelling.remove_prefix(std::max<std::size_t>(character.width, 1));
    }
}

}  // namespace

Comparison compare_spelled(std::string_view text, std::string_view needle, std::size_t checked) {
    bool met_escape = false;
    Comparison best = compare_with(text, needle, checked, Escapes::none, met_escape);
    if (!met_escape) return best;
    for (const Escapes escapes : {Escapes::percent, Escapes::json, Escapes::both, Escapes::entities}) {
        const Comparison other = compare_with(text, needle, checked, escapes, met_escape);
        if (other.length > best.length) best = {other.length, escapes, best.undecided};
        best.undecided |= other.undecided;
    }
    return best;
}

std::vector<Spelling> spellings_of_first(std::string_view needle) {
    std::vector<Spelling> spellings{{std::string(1, needle[0])}};
    if (is_letter_or_digit(needle[0])) return spellings;
    const unsigned byte = static_cast<unsigned char>(needle[0]);
    spellings.push_back({fmt::format("%{:02x}", byte)});
    spellings.push_back({fmt::format("%{:02X}", byte)});
    if (needle[0] == ' ') spellings.push_back({"+"});
    add_json_spellings(needle, spellings);
    add_entity_spellings(needle[0], spellings);
    return spellings;
}

bool escapes_a_letter(std::string_view spelling, Escapes escapes) {
    bool found = false;
    for_each_escape(spelling, escapes, [&](std::string_view /*escape*/, const Character& character) {
        found |= is_letter_or_digit(character.bytes[0]);
    });
    return found;
}

std::string respelled(std::string_view replacement, std::string_view spelling, Escapes escapes) {
    if (spelling.size() == replacement.size()) return std::string(replacement);
    std::vector<std::string> characters;
    for (const char c : replacement) characters.emplace_back(1, c);
    for_each_escape(spelling, escapes, [&](std::string_view escape, const Character& character) {
        spend_escape(escape, character, characters);
    });
    std::string result;
    for (const std::string& character : characters) result += character;
    result.resize(spelling.size(), 'x');  // what is left over from escapes that no letter has the like of
    return result;
}

}  // namespace postern::masking
