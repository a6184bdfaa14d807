#include <algorithm>
#include <array>
#include <iterator>

#include "base/credentials/credentials.hpp"
#include "base/credentials/url_login.hpp"
#include "base/text.hpp"

namespace postern {
namespace {

// Of two that start alike, the longer comes first.
// clang-format off
constexpr auto known_prefixes = std::to_array<std::string_view>({
    "github_pat_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "glpat-", "gldt-", "glrt-", "glcbt-",
    "sk-ant-api03-", "sk-ant-oat01-", "sk-ant-ort01-", "sk-ant-admin01-", "sk-ant-",
    "sk-proj-", "sk-svcacct-", "sk-admin-", "sk-or-v1-", "sk-", "gsk_", "xai-", "pplx-", "nvapi-", "r8_", "hf_",
    "sk_live_", "sk_test_", "rk_live_", "rk_test_", "pk_live_", "pk_test_", "whsec_",
    "xoxb-", "xoxp-", "xoxa-", "xoxr-", "xapp-", "npm_", "pypi-", "dckr_pat_", "rubygems_",
    "AKIA", "ASIA", "AIza", "ya29.", "dop_v1_", "dapi", "hvs.", "SG.", "shpat_", "lin_api_", "ntn_", "figd_",
    "sntrys_", "sntryu_", "sbp_", "sb_secret_", "tskey-", "eyJ", "Bearer ", "Basic "});
// clang-format on

constexpr auto switches = std::to_array<std::string_view>(
    {"0", "1", "true", "false", "yes", "no", "on", "off", "null", "none", "nil", "~", "auto", "default"});

// Base64 may start with a slash too.
constexpr auto path_starts = std::to_array<std::string_view>({"~/", "./", "../", "$HOME/", "${HOME}/", "/home/",
                                                              "/root/", "/etc/", "/usr/", "/var/", "/run/", "/opt/",
                                                              "/tmp/", "/mnt/", "/srv/", "/dev/", "/nix/", "/Users/"});

// The rest of such a URL is the credential.
constexpr auto webhook_starts = std::to_array<std::string_view>(
    {"hooks.slack.com/services/", "discord.com/api/webhooks/", "discordapp.com/api/webhooks/"});

// Keys that are made to be shipped in a web page.
constexpr auto publishable_prefixes = std::to_array<std::string_view>({"pk_live_", "pk_test_"});

// What looks random in the path of such a URL is a document's id.
constexpr auto document_starts = std::to_array<std::string_view>({"://docs.google.com/", "://drive.google.com/"});

// Of an object in a bucket, whose name is called its key.
constexpr auto file_endings = std::to_array<std::string_view>(
    {".csv",  ".tsv", ".json", ".jsonl", ".parquet", ".txt", ".xml", ".yaml", ".yml", ".html",   ".pdf",
     ".xlsx", ".sql", ".zip",  ".tar",   ".gz",      ".png", ".jpg", ".mp4",  ".pkl", ".tfstate"});

// These end a value without quotes, in a shell, a URL or a list.
constexpr std::string_view value_ends = " \t\r\n\"'`\\;,&|<>(){}[]$";

constexpr bool is_digit(char letter) {
    return letter >= '0' && letter <= '9';
}

// 1 for a digit, 2 for a lower-case letter, 3 for a capital, and 0 for the rest.
constexpr int kind_of_letter(char letter) {
    if (is_digit(letter)) return 1;
    if (letter >= 'a' && letter <= 'z') return 2;
    return letter >= 'A' && letter <= 'Z' ? 3 : 0;
}

constexpr bool is_word_letter(char letter) {
    return kind_of_letter(letter) != 0 || letter == '_' || letter == '-' || letter == '.';
}

constexpr bool is_base64_letter(char letter) {
    return kind_of_letter(letter) != 0 || letter == '+' || letter == '/' || letter == '=';
}

std::string_view run_of(std::string_view text, auto belongs) {
    return {text.begin(), std::find_if_not(text.begin(), text.end(), belongs)};
}

std::string_view after_any_of(std::string_view text, std::string_view letters) {
    return text.substr(std::min(text.find_first_not_of(letters), text.size()));
}

// Not a name made of words: it has a long run of letters and digits, or often changes between them.
bool looks_random(std::string_view text) {
    constexpr std::size_t long_run = 16;
    constexpr std::size_t many_changes = 7;
    std::size_t run = 0;
    std::size_t changes = 0;
    int before = 0;
    for (const char letter : text) {
        const int kind = kind_of_letter(letter);
        run = kind == 0 ? 0 : run + 1;
        if (run == long_run) return true;
        if (kind != 0 && before != 0 && kind != before && (before != 3 || kind != 2)) ++changes;
        before = kind;
    }
    return text.size() >= long_run && changes >= many_changes;
}

// What generators make. A hash is in one letter case, and a line of a certificate or a public key is longer.
bool is_generated_token(std::string_view word) {
    constexpr std::size_t shortest = 24;
    constexpr std::size_t longest = 63;
    if (word.size() < shortest || word.size() > longest) return false;
    std::array<std::size_t, 4> kinds{};
    std::size_t changes = 0;
    for (int before = 0; const char letter : word) {
        ++kinds.at(static_cast<std::size_t>(kind_of_letter(letter)));
        if (kind_of_letter(letter) != before) ++changes;
        before = kind_of_letter(letter);
    }
    // In a name such as ThisIsOneLongCamelCaseName, most letters are in lower case.
    const bool is_mixed = kinds[2] > 2 && kinds[3] > 2 && (kinds[1] > 1 || 3 * kinds[3] > word.size());
    return kinds[0] == 0 && is_mixed && 5 * changes > 2 * word.size();
}

bool is_switch_or_path(std::string_view value) {
    return std::ranges::any_of(switches, [&](auto word) { return equals_ignoring_case(value, word); }) ||
           std::ranges::any_of(path_starts, [&](auto start) { return value.starts_with(start); }) ||
           (value.starts_with('/') && (value.ends_with(".pem") || value.ends_with(".key") || value.ends_with(".json")));
}

bool is_publishable(std::string_view value) {
    return std::ranges::count(publishable_prefixes, public_prefix(value)) > 0 &&
           std::ranges::all_of(value, [](char c) { return kind_of_letter(c) != 0 || c == '_' || c == '='; });
}

bool is_file_name(std::string_view value) {
    return std::ranges::any_of(file_endings, [&](auto ending) { return value.ends_with(ending); }) &&
           std::ranges::all_of(value, [](char c) { return is_word_letter(c) || c == '/'; });
}

// As in </s>, <|endoftext|> and [PAD].
bool is_marker(std::string_view value) {
    const bool is_tag = value.starts_with('<') && value.ends_with('>') && std::ranges::none_of(value, is_digit);
    return is_tag || (value.starts_with('[') && after_any_of(value.substr(1), "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "]");
}

// Whether a segment that follows `line` is in a URL's path, and could be a credential there.
bool ends_in_private_url(std::string_view line) {
    const auto word = line.substr(line.rfind(' ') + 1);
    const auto start = word.rfind("://");
    return start != std::string_view::npos &&
           std::ranges::none_of(document_starts, [&](auto known) { return word.substr(start).starts_with(known); });
}

class Search {
public:
    explicit Search(std::string_view text) : text_(text), logins_(find_url_logins(text)) {}

    std::vector<std::string_view> run() {
        for (const auto login : logins_) add_login(login);
        while (at_ < text_.size()) {
            auto word = run_of(text_.substr(at_), is_word_letter);
            const bool follows_escape = at_ > 0 && text_[at_ - 1] == '\\';
            at_ += std::max<std::size_t>(word.size(), 1);
            if (word.size() < 2) continue;
            if (follows_escape && (word.front() == 'n' || word.front() == 't')) word.remove_prefix(1);
            const auto rest = text_.substr(at_);
            add_known_token(word, rest);
            add_bot_token(word, rest);
            add_unlabelled(word, rest);
            if (word.starts_with("KEY-----") || (word == "KEY" && rest.starts_with(" BLOCK-----"))) {
                add_private_key(word);
            } else {
                add_labelled(word, reach_of_label(word, rest));
            }
        }
        return std::move(found_);
    }

private:
    std::size_t offset_of(std::string_view part) const { return part.data() - text_.data(); }

    void add_and_skip(std::string_view part) {
        if (part.empty()) return;
        found_.push_back(part);
        at_ = offset_of(part) + part.size();
    }

    void add_login(std::string_view login) {
        if (is_localhost(text_.substr(offset_of(login) + login.size()))) return;
        login.remove_suffix(1);
        const auto user = login.substr(0, login.find(':'));
        const auto password = login.substr(std::min(user.size() + 1, login.size()));
        const auto is_filled_in = [](std::string_view part) {
            return part.starts_with('$') || part.starts_with('{') || part == "%s";
        };
        if (!is_filled_in(user) && (password.empty() || looks_random(user))) found_.push_back(user);
        if (!password.empty() && !is_filled_in(password)) found_.push_back(password);
    }

    void add_known_token(std::string_view word, std::string_view rest) {
        constexpr std::size_t shortest = 11;
        if (word.size() < shortest) return;
        const auto token = after_any_of(word, "-.");
        const auto prefix = public_prefix(token);
        if (!prefix.empty() && !is_publishable(token) && looks_random(token.substr(prefix.size())))
            found_.push_back(token.substr(0, token.find_last_not_of('.') + 1));
        if (!rest.starts_with('/')) return;
        const auto url = text_.substr(offset_of(word));
        for (const auto start : webhook_starts) {
            if (!url.starts_with(start)) continue;
            const auto path = run_of(url.substr(start.size()), [](char c) { return is_word_letter(c) || c == '/'; });
            for (const auto segment : split_list(path, '/')) add_and_skip(segment);
        }
    }

    // Telegram's NUMBER:A…, which follows "bot" in a URL.
    void add_bot_token(std::string_view word, std::string_view rest) {
        constexpr std::size_t shortest_number = 6;
        constexpr std::size_t shortest_key = 34;
        if (!rest.starts_with(":A")) return;
        const auto number = word.substr(word.find_last_not_of("0123456789") + 1);
        const auto key = run_of(rest.substr(1), [](char c) { return is_word_letter(c) && c != '.'; });
        if (number.size() >= shortest_number && key.size() >= shortest_key && looks_random(key))
            found_.push_back(text_.substr(offset_of(number), number.size() + 1 + key.size()));
    }

    // In a URL, a user called "token" labels no more than the login, and a host called "auth" nothing.
    std::string_view reach_of_label(std::string_view word, std::string_view rest) const {
        const auto end_of = [this](std::string_view part) { return offset_of(part) + part.size(); };
        const auto login = std::ranges::upper_bound(logins_, end_of(word), {}, end_of);
        if (login != logins_.end() && offset_of(*login) <= offset_of(word))
            return rest.substr(0, end_of(*login) - 1 - end_of(word));
        const bool follows_login = login != logins_.begin() && end_of(*std::prev(login)) == offset_of(word);
        if (!rest.starts_with(':') || (!follows_login && !text_.substr(0, offset_of(word)).ends_with("://")))
            return rest;
        constexpr std::size_t longest_port = 5;
        const auto port = run_of(rest.substr(1), is_digit);
        const auto after = value_in(rest.substr(1 + port.size()));
        const bool is_port = !port.empty() && port.size() <= longest_port &&
                             (after.empty() || after.starts_with('/')) && after.find('@') == std::string_view::npos;
        return is_port || rest.starts_with(":@") ? std::string_view() : rest;
    }

    // The end of the line so far.
    std::string_view line_before(std::string_view word) const {
        constexpr std::size_t most = 200;
        const auto before = text_.substr(0, offset_of(word));
        const auto end = before.substr(before.size() - std::min(before.size(), most));
        return end.substr(end.rfind('\n') + 1);
    }

    // An argument of a command, or a segment of a URL's path, as in conda's /t/TOKEN/.
    void add_unlabelled(std::string_view word, std::string_view rest) {
        const bool is_option = word.starts_with("-p") || word == "-a";
        if (!is_option && !is_generated_token(word) && !text_.substr(0, offset_of(word)).ends_with("/t/")) return;
        const auto line = line_before(word);
        const auto in_line = [&](std::string_view part) { return line.find(part) != std::string_view::npos; };
        // An SSH public key, up to its first "+" or "/".
        if (word.starts_with("AAAA") && (in_line("ssh-") || in_line("ecdsa-"))) return;
        if (is_option) {
            const auto value =
                word.size() > 2 ? value_in(text_.substr(offset_of(word) + 2)) : value_in(after_any_of(rest, " "));
            const bool takes_password =
                word == "-a" ? in_line("redis-cli ")
                             : in_line("sshpass ") || in_line(" login ") || (word.size() > 2 && in_line("mysql"));
            if (takes_password && is_credential_value(NameHint::likely, value)) add_and_skip(value);
        } else if (line.ends_with('/') ? ends_in_private_url(line)
                                       : line.ends_with(' ') && !trimmed(line).empty() && !rest.starts_with('=')) {
            if (looks_random(word) || std::ranges::count_if(word, is_digit) >= 12) found_.push_back(word);
        }
    }

    // Line by line, as the lines may be indented, commented out or joined by "\n".
    void add_private_key(std::string_view word) {
        const auto before = text_.substr(0, offset_of(word));
        const auto label = before.substr(before.size() - std::min<std::size_t>(before.size(), 32));
        if (!label.ends_with("PRIVATE ") || label.find("BEGIN ") == std::string_view::npos) return;
        auto body = after_any_of(text_.substr(text_.find("-----", before.size())), "-");
        const auto end = body.find("-----");
        // Without its end it may be a script's search for one.
        const std::size_t shortest = body.substr(std::min(end, body.size())).starts_with("-----END") ? 1 : 40;
        for (body = body.substr(0, end); !body.empty();) {
            const auto line = run_of(body, is_base64_letter);
            if (line.size() >= shortest) found_.push_back(line);
            const std::size_t other = body.front() == '\\' ? 2 : 1;
            body.remove_prefix(std::min(line.empty() ? other : line.size(), body.size()));
        }
    }

    // `rest` follows a label and its sign.
    static std::string_view value_in(std::string_view rest) {
        if (rest.starts_with("\\\"")) rest.remove_prefix(1);
        const char quote = rest.starts_with('"') || rest.starts_with('\'') ? rest.front() : '\0';
        if (quote != 0) rest.remove_prefix(1);
        rest.remove_prefix(leading_scheme(rest).size());
        if (rest.starts_with('-') || rest.starts_with('*') || rest.starts_with('!') || rest.starts_with('%')) return {};
        const auto bare = rest.substr(0, rest.find_first_of(value_ends));
        if (quote == 0) return rest.substr(bare.size()).starts_with('(') ? std::string_view() : bare;
        const auto end = rest.find_first_of(quote == '"' ? "\"\\\r\n`" : "'\\\r\n\"");
        const bool is_closed = !bare.empty() && end != std::string_view::npos && rest[end] == quote;
        return is_closed && rest.substr(0, end).find("${") == std::string_view::npos ? rest.substr(0, end) : bare;
    }

    void add_labelled(std::string_view label, std::string_view rest) {
        if (rest.starts_with("\\\"")) rest.remove_prefix(1);
        if (rest.starts_with('"') || rest.starts_with('\'')) rest.remove_prefix(1);
        if (rest.starts_with("] =") || rest.starts_with("]=")) rest.remove_prefix(1);  // environ["KEY"] = "…"
        const auto sign = after_any_of(rest, " \t");
        if (rest.starts_with("= ") || sign.starts_with("::") || sign.starts_with("://")) return;
        if (sign.starts_with('=') || sign.starts_with(':')) {
            add_assigned(label, sign);
        } else if (sign.size() < rest.size()) {
            add_next_word(label, sign);
        }
    }

    void add_assigned(std::string_view label, std::string_view sign) {
        auto hint = hint_of_name(label);
        const bool is_header = sign.starts_with(':') && is_credential_header(label);
        if (hint < NameHint::maybe && !is_header) return;
        const auto rest = after_any_of(sign.substr(1), " \t");
        if (is_switch_or_path(rest)) return;
        // A colon also comes up in prose, and "key" in options of all kinds.
        const bool is_quoted = rest.starts_with('"') || rest.starts_with('\'');
        if (!is_quoted && (sign.starts_with(':') || hint == NameHint::likely)) hint = NameHint::maybe;
        const auto value = value_in(rest);
        if (is_credential_value(is_header ? NameHint::likely : std::min(hint, NameHint::likely), value))
            add_and_skip(value);
    }

    void add_next_word(std::string_view label, std::string_view rest) {
        const auto value = value_in(rest);
        if (label == "-u" || label == "--user") {
            const auto password = after_any_of(value.substr(std::min(value.find(':'), value.size())), ":");
            if (is_credential_value(NameHint::maybe, password)) add_and_skip(password);
        } else if (is_credential_value(label == "--password" ? NameHint::likely : NameHint::maybe, value)) {
            const bool is_scheme = label == "Bearer" || label == "Basic";
            const auto least = label.starts_with("--") ? NameHint::likely : NameHint::sure;
            if (is_scheme || hint_of_name(label) >= least) add_and_skip(value);
        }
    }

    std::string_view text_;
    std::vector<std::string_view> logins_;
    std::size_t at_ = 0;
    std::vector<std::string_view> found_;
};

}  // namespace

bool is_credential_value(NameHint hint, std::string_view value) {
    const auto is_one_word = [&] {
        return value.find_first_of(" \t\n") == std::string_view::npos && value.find("://") == std::string_view::npos;
    };
    const auto has_digit = [&] { return std::ranges::any_of(value, is_digit); };
    const auto fits = [&] {
        if (hint == NameHint::sure) return !value.empty();
        if (hint == NameHint::likely) return value.size() >= 4;
        if (hint == NameHint::maybe) return value.size() >= 8 && is_one_word() && (has_digit() || looks_random(value));
        if (hint == NameHint::none) return is_generated_token(value);
        return hint == NameHint::describes && is_one_word() && has_digit() && looks_random(value);
    };
    return fits() && !is_switch_or_path(value);
}

bool is_public_setting(std::string_view name, std::string_view value) {
    if (!is_publishable(value) && !public_prefix(after_any_of(value, "\"'<")).empty()) return false;
    if (is_public_name(name)) return true;
    const auto hint = hint_of_name(name);
    const auto lower = lowered(name);
    const bool is_any_key = lower.ends_with("key") && hint != NameHint::sure;
    if (is_publishable(value)) return is_any_key || hint < NameHint::likely;
    return ((is_any_key && is_file_name(value)) || (lower.ends_with("token") && is_marker(value))) &&
           !looks_random(value);
}

std::vector<std::string_view> find_credentials(std::string_view text) {
    return Search(text).run();
}

bool looks_like_credential(std::string_view name, std::string_view value) {
    return is_credential_value(hint_of_name(name), value) || !find_credentials(value).empty();
}

bool is_localhost(std::string_view rest) {
    const auto host = rest.starts_with('[') ? rest.substr(0, 5) : run_of(rest, is_word_letter);
    return equals_ignoring_case(host, "localhost") || host == "127.0.0.1" || host == "[::1]";
}

std::string_view leading_scheme(std::string_view value) {
    for (const std::string_view scheme : {"bearer ", "basic ", "token ", "base64:"})
        if (equals_ignoring_case(value.substr(0, scheme.size()), scheme)) return value.substr(0, scheme.size());
    return {};
}

std::string_view public_prefix(std::string_view value) {
    const auto* const prefix =
        std::ranges::find_if(known_prefixes, [&](auto known) { return value.starts_with(known); });
    return prefix == known_prefixes.end() ? std::string_view() : *prefix;
}

}  // namespace postern
