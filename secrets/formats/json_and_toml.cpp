// Both are strings, bare words and brackets. No parser at hand tells reliably at which bytes a value stands.

#include <boost/json/parse.hpp>

#include <algorithm>

#include "base/text.hpp"
#include "secrets/formats/scanning.hpp"
#include "secrets/formats/setting.hpp"

namespace postern::secrets {
namespace {

class BracketReader {
public:
    BracketReader(std::string_view text, bool is_toml) : text_(text), is_toml_(is_toml) {}

    Settings read() {
        while (!text_.empty()) read_token();
        if (open_.size() != 1) throw Error("a bracket is not closed");
        return std::move(settings_);
    }

private:
    struct Scope {
        char closer = 0;
        std::string_view parent;
        std::string_view name;
        bool has_name = false;  // so a value comes next
    };

    std::string_view take(std::size_t size) {
        const auto taken = text_.substr(0, size);
        text_.remove_prefix(taken.size());
        return taken;
    }

    void read_token() {
        Scope& scope = open_.back();
        const char letter = text_.front();
        if (text_.starts_with(is_toml_ ? "#" : "//")) {
            take(text_.find('\n'));
        } else if (!is_toml_ && text_.starts_with("/*")) {
            take(2);
            take(text_.find("*/"));
            take(2);
        } else if (letter == '"' || letter == '\'') {
            add_word(take_string(), true);
        } else if (std::string_view("[]{}").find(letter) != std::string_view::npos) {
            read_bracket(take(1).front());
        } else if (letter == (is_toml_ ? '=' : ':')) {
            scope.has_name = !take(1).empty();
        } else if (const auto word = take(text_.find_first_of(is_toml_ ? " \t\r\n,=[]{}\"'#" : " \t\r\n,:[]{}\"/"));
                   !word.empty()) {
            add_word(word, false);
        } else {
            take(1);
            const bool ends_setting = scope.closer == 0 ? letter == '\n' : scope.closer == '}' && letter == ',';
            if (ends_setting) scope.has_name = false;
        }
    }

    std::string_view take_string() {
        const bool is_long = is_toml_ && (text_.starts_with(R"(""")") || text_.starts_with("'''"));
        const auto quote = take(is_long ? 3 : 1);
        auto end = find_closing(text_, quote, quote.front() == '"');
        if (end == std::string_view::npos || (!is_long && text_.substr(0, end).find('\n') != std::string_view::npos))
            throw Error("a quote is not closed");
        while (is_long && text_.substr(end + 1).starts_with(quote)) ++end;
        const auto content = take(end);
        take(quote.size());
        return content;
    }

    void read_bracket(char bracket) {
        const Scope scope = open_.back();
        if (is_toml_ && scope.closer == 0 && !scope.has_name) {  // a table's header
            if (bracket == ']') open_.back().parent = scope.name;
        } else if (bracket == '[') {
            open_.push_back({']', scope.parent, scope.name, true});
        } else if (bracket == '{') {
            open_.push_back({'}', scope.name});
        } else if (bracket == scope.closer) {
            open_.pop_back();
        } else {
            throw Error("a bracket closes nothing");
        }
        check_depth(open_.size());
    }

    void add_word(std::string_view word, bool is_quoted) {
        Scope& scope = open_.back();
        if (!scope.has_name) {
            scope.name = word;
            return;
        }
        // A date or a fraction is no credential, and other digits might not make one.
        const bool is_whole_number = word.find_first_not_of("0123456789") == std::string_view::npos;
        const bool lacks_quotes = word.size() > 5 && to_lower(word.front()) >= 'a' && to_lower(word.front()) <= 'z';
        if (is_quoted || is_whole_number || lacks_quotes)
            settings_.push_back({scope.name, word, scope.parent});
        else if (word.front() >= '0' && word.front() <= '9')
            settings_.push_back({scope.name, word, scope.parent, Setting::Role::number});
        else
            settings_.push_back({"", word, scope.parent});
    }

    std::string_view text_;
    bool is_toml_;
    std::vector<Scope> open_{Scope{}};
    Settings settings_;
};

}  // namespace

Settings read_json(std::string_view text) {
    if (trimmed(text).empty()) return {};
    // Bytes that are not UTF-8 do not change the structure.
    std::string ascii(text);
    std::ranges::replace_if(ascii, [](char letter) { return (letter & 0x80) != 0; }, 'x');
    boost::system::error_code error;
    boost::json::parse(
        ascii + '\n', error, {},
        {.max_depth = limits::filtered_file_depth, .allow_comments = true, .allow_trailing_commas = true});
    if (error) throw Error("it is not JSON");
    return BracketReader(text, false).read();
}

Settings read_toml(std::string_view text) {
    return BracketReader(text, true).read();
}

}  // namespace postern::secrets
