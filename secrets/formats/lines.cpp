// The formats that have one setting a line.

#include <algorithm>
#include <optional>

#include "base/credentials/credentials.hpp"
#include "base/text.hpp"
#include "secrets/formats/scanning.hpp"
#include "secrets/formats/setting.hpp"

namespace postern::secrets {
namespace {

std::string_view take_line(std::string_view& text) {
    const auto line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(std::min<std::size_t>(text.starts_with("\r\n") ? 2 : 1, text.size()));
    return line;
}

// What stands between the quotes that `text` starts with, if only a comment follows them on their line.
std::optional<std::string_view> whole_quoted(std::string_view text) {
    if (!text.starts_with('"') && !text.starts_with('\'') && !text.starts_with('`')) return std::nullopt;
    const auto end = find_closing(text.substr(1), text.substr(0, 1), text.front() == '"');
    if (end == std::string_view::npos) return std::nullopt;
    auto rest = text.substr(end + 2);
    const auto after = trimmed(take_line(rest));
    if (!after.empty() && !after.starts_with('#') && !after.starts_with(';') && after != ",") return std::nullopt;
    return text.substr(1, end);
}

// Of `export NAME`, `"NAME"` and npm's `//host/:NAME`.
std::string_view last_word(std::string_view text) {
    text = text.substr(0, text.find_last_not_of(" \t\"'[]") + 1);
    return text.substr(text.find_last_of(" \t\"':") + 1);
}

std::optional<Setting> split_ini_line(std::string_view line) {
    auto sign = std::min({line.find('='), line.find(": "), line.find(":\t")});
    // `NAME VALUE` and `NAME:VALUE` are a setting in some files, and prose or a command in others.
    const bool may_be_colon = sign == std::string_view::npos && !line.starts_with('"') && !line.starts_with('/');
    const auto first_end = line.find_first_of(may_be_colon ? " \t:" : " \t");
    const auto after_first = trimmed(line.substr(std::min(first_end, line.size())));
    const bool has_no_sign = first_end < sign && !after_first.starts_with('=') && !after_first.starts_with(": ");
    if (has_no_sign && hint_of_name(last_word(line.substr(0, first_end))) == NameHint::sure) sign = first_end;
    if (sign == std::string_view::npos && line.ends_with(':')) sign = line.size() - 1;
    if (sign == std::string_view::npos) return std::nullopt;
    return Setting{last_word(line.substr(0, sign)), trimmed(line.substr(sign + 1))};
}

class IniReader {
public:
    Settings read(std::string_view text) {
        while (!text.empty()) read_line(take_line(text));
        return std::move(settings_);
    }

private:
    void read_line(std::string_view whole) {
        const auto line = trimmed(whole);
        const auto indent = whole.find_first_not_of(" \t");
        const auto setting = split_ini_line(line);
        const bool is_comment = line.starts_with('#') || line.starts_with(';');
        // Python's configparser and YAML go on with a value in lines that are indented further.
        const bool is_value_alone = !setting || setting->value.find_first_not_of('=') == std::string_view::npos;
        const bool is_indented = !name_.empty() && indent > indent_ && is_value_alone && !line.ends_with(':');
        if (is_continued_ || (is_indented && !is_comment && !line.starts_with('['))) {
            add(line);
        } else if (line.starts_with('[') && (line.ends_with(']') || !setting)) {
            section_ = trimmed(line.substr(1, line.find_first_of("]\"") - 1));
            name_ = {};
        } else if (setting && !is_comment) {
            name_ = setting->name;
            indent_ = indent;
            add(whole_quoted(setting->value).value_or(setting->value));
        }
    }

    void add(std::string_view value) {
        is_continued_ = (value.size() - (value.find_last_not_of('\\') + 1)) % 2 == 1;
        if (is_continued_) value.remove_suffix(1);
        const bool starts_block = value.size() <= 2 && (value.starts_with('>') || value.starts_with('|'));
        if (!starts_block) settings_.push_back({name_, value, section_});
    }

    Settings settings_;
    std::string_view section_;
    std::string_view name_;
    std::size_t indent_ = 0;
    bool is_continued_ = false;
};

}  // namespace

Settings read_ini(std::string_view text) {
    return IniReader().read(text);
}

Settings read_dotenv(std::string_view text) {
    Settings settings;
    while (!text.empty()) {
        const auto from_here = text;
        const auto line = trimmed(take_line(text));
        const auto sign = std::min(line.find('='), line.find(": "));
        if (line.starts_with('#') || sign == std::string_view::npos) continue;
        auto value = trimmed(line.substr(sign + 1));
        const auto quoted = value.empty() ? std::nullopt : whole_quoted(from_here.substr(offset_in(from_here, value)));
        if (quoted) {
            value = *quoted;
            text = from_here.substr(offset_in(from_here, value) + value.size());
            take_line(text);
        } else {
            const auto unquoted = line.substr(sign + 1);
            value = trimmed(unquoted.substr(0, std::min(unquoted.find(" #"), unquoted.find("\t#"))));
        }
        settings.push_back({last_word(line.substr(0, sign)), value});
    }
    return settings;
}

Settings read_netrc(std::string_view text) {
    constexpr std::string_view blanks = " \t\r\n";
    Settings settings;
    std::string_view before;
    for (auto at = text.find_first_not_of(blanks); at != std::string_view::npos; at = text.find_first_not_of(blanks)) {
        text.remove_prefix(at);
        const auto end = text.starts_with('"') ? find_closing(text.substr(1), "\"", true) : std::string_view::npos;
        const auto word =
            end == std::string_view::npos ? text.substr(0, text.find_first_of(blanks)) : text.substr(1, end);
        text.remove_prefix(end == std::string_view::npos ? word.size() : end + 2);
        if (before == "password" || before == "account") settings.push_back({"password", word});
        before = word;
    }
    return settings;
}

// host:port:database:user:password
Settings read_pgpass(std::string_view text) {
    Settings settings;
    while (!text.empty()) {
        auto rest = take_line(text);
        for (int field = 0; field < 4; ++field) {
            const auto end = find_closing(rest, ":", true);
            rest.remove_prefix(end == std::string_view::npos ? rest.size() : end + 1);
        }
        settings.push_back({"password", rest});
    }
    return settings;
}

}  // namespace postern::secrets
