#include "masking/matching/spelling.hpp"

#include <boost/locale/utf.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <iterator>
#include <optional>

#include "masking/encoding.hpp"

namespace postern {
namespace {

namespace utf = boost::locale::utf;

constexpr std::string_view short_json_escapes = "/\"\\";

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

bool has_percent(Escapes escapes) {
    return escapes == Escapes::percent || escapes == Escapes::both;
}

Character read_character(std::string_view text, Escapes escapes) {
    std::optional<Character> escaped;
    unsigned byte = 0;
    if (text[0] == '%' && has_percent(escapes)) escaped = read_number(text, "%", 2, byte);
    if (text[0] == '\\' && (escapes == Escapes::json || escapes == Escapes::both)) escaped = read_json_escape(text);
    return escaped.value_or(Character{1, {text[0]}});
}

// Sets `met_escape` if reading other escapes could give another result.
Comparison compare_with(std::string_view text, std::string_view needle, std::size_t checked, Escapes escapes,
                        bool& met_escape) {
    std::size_t at = 0;
    for (std::size_t done = 0; done < needle.size();) {
        if (at == text.size()) return {.undecided = true};
        met_escape |= text[at] == '%' || text[at] == '\\' || text[at] == '+';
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
    const unsigned code = static_cast<unsigned char>(letter->front());
    if (escape.size() == 3) *letter = fmt::format("%{:02X}", code);
    if (escape.size() == 6) *letter = fmt::format("\\u{:04x}", code);
}

}  // namespace

Comparison compare_spelled(std::string_view text, std::string_view needle, std::size_t checked) {
    bool met_escape = false;
    Comparison best = compare_with(text, needle, checked, Escapes::none, met_escape);
    if (!met_escape) return best;
    for (const Escapes escapes : {Escapes::percent, Escapes::json, Escapes::both}) {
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
    return spellings;
}

std::string respelled(std::string_view replacement, std::string_view spelling, Escapes escapes) {
    if (spelling.size() == replacement.size()) return std::string(replacement);
    std::vector<std::string> characters;
    for (const char c : replacement) characters.emplace_back(1, c);
    for (std::string_view rest = spelling; !rest.empty();) {
        const Character character = read_character(rest, escapes);
        if (character.width > 1) spend_escape(rest.substr(0, character.width), character, characters);
        rest.remove_prefix(std::max<std::size_t>(character.width, 1));
    }
    std::string result;
    for (const std::string& character : characters) result += character;
    result.resize(spelling.size(), 'x');  // what is left over from escapes of characters beyond ASCII
    return result;
}

}  // namespace postern
