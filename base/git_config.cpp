#include "base/git_config.hpp"

#include <optional>

#include "base/byte_order_mark.hpp"
#include "base/text.hpp"

namespace postern {
namespace {

bool is_git_blank(char letter) {
    return letter == ' ' || letter == '\t' || letter == '\r';
}

bool starts_git_key(char letter) {
    return to_lower(letter) >= 'a' && to_lower(letter) <= 'z';
}

bool continues_git_key(char letter) {
    return starts_git_key(letter) || (letter >= '0' && letter <= '9') || letter == '-';
}

class GitConfigReader {
public:
    explicit GitConfigReader(std::string_view text)
        : text_(text), at_(text.size() - without_byte_order_mark(text).size()) {}

    void read_into(GitConfig& config) {
        config.valid = text_.find('\0') == std::string_view::npos;
        while (at_ < text_.size()) {
            const auto begin = at_;
            next();
            if (letter_ == '\n' || is_git_blank(letter_)) continue;
            if (letter_ == '#' || letter_ == ';') {
                finish_line();
            } else if (!(letter_ == '[' ? read_section(begin, config) : read_setting(begin, config))) {
                config.valid = false;
                finish_line();
            }
        }
    }

private:
    // CRLF and the end of the text read as a line feed.
    char next() {
        if (text_.substr(at_).starts_with("\r\n")) ++at_;
        letter_ = at_ < text_.size() ? text_[at_++] : '\n';
        return letter_;
    }

    void finish_line() {
        while (letter_ != '\n') next();
    }

    bool read_section(std::size_t begin, GitConfig& config) {
        section_.clear();
        while (continues_git_key(next()) || letter_ == '.') section_ += to_lower(letter_);
        if (section_.empty() || (is_git_blank(letter_) && !read_subsection()) || letter_ != ']') return false;
        config.sections.push_back({section_, begin, at_});
        return true;
    }

    bool read_subsection() {
        while (is_git_blank(letter_)) next();
        if (letter_ != '"') return false;
        section_ += '.';
        while (next() != '"') {
            if (letter_ == '\\') next();
            if (letter_ == '\n') return false;
            section_ += letter_;
        }
        next();
        return true;
    }

    bool read_setting(std::size_t begin, GitConfig& config) {
        if (!starts_git_key(letter_) || section_.empty()) return false;
        std::string key(1, letter_);
        while (continues_git_key(next())) key += letter_;
        while (letter_ == ' ' || letter_ == '\t') next();
        if (letter_ != '\n' && letter_ != '=') return false;
        auto value = letter_ == '=' ? read_value() : "true";
        if (!value) return false;
        const auto dot = section_.find('.');
        config.settings.push_back({section_.substr(0, dot) + '.' + lowered(key), std::move(*value),
                                   dot == std::string::npos ? "" : section_.substr(dot + 1), section_ + '.' + key,
                                   begin, at_});
        return true;
    }

    std::optional<std::string> read_value() {
        std::string value;
        std::string blanks;
        bool quoted = false;
        while (next() != '\n' && (quoted || (letter_ != '#' && letter_ != ';'))) {
            if (!quoted && is_git_blank(letter_)) {
                if (!value.empty()) blanks += letter_;
                continue;
            }
            value += blanks;
            blanks.clear();
            if (letter_ == '"')
                quoted = !quoted;
            else if (letter_ != '\\')
                value += letter_;
            else if (!read_escape(value))
                return std::nullopt;
        }
        finish_line();
        return quoted ? std::nullopt : std::optional(value);
    }

    bool read_escape(std::string& value) {
        constexpr std::string_view names = "ntb\\\"";
        constexpr std::string_view meanings = "\n\t\b\\\"";
        const auto known = names.find(next());
        if (known != std::string_view::npos) value += meanings[known];
        return known != std::string_view::npos || letter_ == '\n';
    }

    std::string_view text_;
    std::size_t at_;
    char letter_ = '\n';
    std::string section_;
};

}  // namespace

GitConfig::GitConfig(std::string_view text) {
    GitConfigReader(text).read_into(*this);
}

}  // namespace postern
