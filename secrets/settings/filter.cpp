#include "secrets/settings/filter.hpp"

#include <algorithm>
#include <iterator>
#include <set>
#include <span>

#include "base/credentials/credentials.hpp"
#include "base/credentials/url_login.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "proxy/masking/vault/token_shape.hpp"
#include "secrets/formats/scanning.hpp"
#include "secrets/formats/shell.hpp"

namespace postern::secrets {
namespace {

using Parts = std::vector<std::string_view>;

bool overlap(std::string_view one, std::string_view other) {
    return one.data() < other.data() + other.size() && other.data() < one.data() + one.size();
}

// As in $NPM_TOKEN, %TOKEN%, {env:TOKEN} and op://vault/item: the file's reader fills it in.
bool is_reference(std::string_view value) {
    const bool is_name = value.find_first_not_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789%", 1) == std::string_view::npos;
    const bool is_template = value.starts_with("{{") || value.starts_with("{env:") || value.starts_with("{file:");
    return (is_name && (value.starts_with('$') || (value.starts_with('%') && value.ends_with('%')))) ||
           (is_template && value.ends_with('}')) || (value.starts_with("$(") && value.ends_with(')')) ||
           value.starts_with("op://");
}

// For any format but a shell's. The default in ${NAME:-VALUE} is a literal.
std::vector<WordPart> parts_of_value(std::string_view value) {
    if (is_reference(value)) return {{value, false}};
    std::vector<WordPart> parts;
    for (auto open = value.find("${"); open != std::string_view::npos; open = value.find("${")) {
        const auto close = value.find('}', open);
        if (close == std::string_view::npos) break;
        if (open > 0) parts.push_back({value.substr(0, open), true});
        const auto reference = value.substr(open, close - open);
        const auto sign = std::min(reference.find(":-"), reference.size());
        parts.push_back({reference.substr(0, sign), false});
        const auto fallback = reference.substr(std::min(sign + 2, reference.size()));
        if (!fallback.empty()) parts.push_back({fallback, !fallback.starts_with('$')});
        value.remove_prefix(close + 1);
    }
    if (!value.empty()) parts.push_back({value, true});
    return parts;
}

// The parts of `text` between any of `separators`.
Parts split_at_any(std::string_view text, std::string_view separators) {
    Parts parts;
    while (!text.empty()) {
        const auto part = text.substr(0, text.find_first_of(separators));
        if (!part.empty()) parts.push_back(part);
        text.remove_prefix(std::min(part.size() + 1, text.size()));
    }
    return parts;
}

// As in TOKEN=$(echo c2VjcmV0… | base64 -d).
void add_random_words(std::string_view substitution, Parts& found) {
    for (const auto word : split_at_any(substitution, " \t\r\n\"'`\\$(){}[]<>|&;:"))
        if (word.find('/') == std::string_view::npos && is_credential_value(NameHint::describes, word))
            found.push_back(word);
}

void add_value(std::string_view value, NameHint hint, Format format, Parts& found) {
    const bool is_script = format == Format::shell || format == Format::fish;
    const auto parts =
        is_script ? parts_of_word(value, format == Format::fish ? Shell::fish : Shell::posix) : parts_of_value(value);
    if (parts.empty()) return;
    const auto literal_hint =
        std::ranges::all_of(parts, &WordPart::is_literal) ? hint : std::min(hint, NameHint::likely);
    const bool is_below_folder = parts.size() > 1 && !parts[0].is_literal && parts[1].text.starts_with('/');
    for (const auto& [text, is_literal] : parts) {
        const auto rest = trimmed(text.substr(leading_scheme(text).size()));
        if (!is_literal) {
            if (is_script && hint >= NameHint::likely) add_random_words(text.substr(1), found);
        } else if (!is_below_folder && is_credential_value(literal_hint, rest)) {
            found.push_back(rest);
        }
    }
}

// The name may stand beside the value: <name>Private-Token</name><value>…, or ["--token", "…"].
std::string_view name_at(const Settings& settings, std::size_t index) {
    const Setting& setting = settings[index];
    const auto is_label = [&](std::size_t other) {
        return other < settings.size() && (equals_ignoring_case(settings[other].name, "name") ||
                                           equals_ignoring_case(settings[other].name, "key"));
    };
    if (equals_ignoring_case(setting.name, "value")) {
        for (const std::size_t other : {index - 1, index + 1})
            if (is_label(other) && settings[other].parent.data() == setting.parent.data()) return settings[other].value;
        return setting.parent;
    }
    if (is_label(index) && index + 1 < settings.size() && equals_ignoring_case(settings[index + 1].name, "value"))
        return {};
    const bool is_next_item = index > 0 && settings[index - 1].name.data() == setting.name.data();
    const auto option = is_next_item ? settings[index - 1].value : std::string_view();
    const bool takes_it = option.starts_with("--") && option.find('=') == std::string_view::npos;
    return takes_it && !setting.value.starts_with('-') ? option : setting.name;
}

NameHint hint_at(const Settings& settings, std::size_t index) {
    const auto name = name_at(settings, index);
    auto hint = hint_of_name(name);
    if (hint != NameHint::none) return hint;
    if (is_credential_header(name)) return NameHint::maybe;
    // As in {"github-oauth": {"github.com": "…"}}. But clients need the ids that stand beside their tokens.
    const bool is_among_credentials = hint_of_name(settings[index].parent) >= NameHint::maybe && !name.ends_with("id");
    return is_among_credentials ? NameHint::describes : hint;
}

// Each value and each gap between two is searched by itself, so that no quote is taken for another's start.
void add_by_value(std::string_view text, const Settings& settings, Parts& found) {
    std::vector<std::size_t> cuts{0, text.size()};
    for (const Setting& setting : settings) {
        if (setting.value.empty()) continue;
        cuts.push_back(offset_in(text, setting.value));
        cuts.push_back(cuts.back() + setting.value.size());
    }
    std::ranges::sort(cuts);
    for (std::size_t index = 1; index < cuts.size(); ++index) {
        for (const auto credential : find_credentials(text.substr(cuts[index - 1], cuts[index] - cuts[index - 1])))
            std::ranges::copy(split_at_any(credential, "'`()<>{}[]"), std::back_inserter(found));
    }
}

// As in token = 'word', --key Name, cat_passwd='cat /etc/passwd' and KEY_OPTION="--key=$1". A password can be any word,
// and so can whatever an exported name stands for.
bool is_word_of_program(std::string_view text, std::string_view found) {
    constexpr std::size_t shortest_key_without_digit = 24;
    if (found.size() >= shortest_key_without_digit || found.find_first_of("0123456789") != std::string_view::npos)
        return false;
    auto label = text.substr(0, offset_in(text, found));
    label = label.substr(0, label.find_last_not_of("\"'=: ") + 1);
    return found.starts_with("--") || label.ends_with("token") || label.ends_with("key") ||
           (label.ends_with("passwd") && found.find(' ') != std::string_view::npos);
}

// What is left of `credential` without the vault's values, and without a user's name before one.
Parts beside_secrets(std::string_view credential, std::span<const masking::FoundSecret> secrets) {
    Parts parts;
    auto secret = std::ranges::upper_bound(secrets, credential.data(), {},
                                           [](const auto& each) { return each.text.data() + each.text.size(); });
    for (; secret != secrets.end() && overlap(credential, secret->text); ++secret) {
        if (!masking::login_inside(credential).reveal().empty()) return {};
        const auto before =
            credential.substr(0, secret->text.data() < credential.data() ? 0 : offset_in(credential, secret->text));
        if (!before.empty() && !before.ends_with(':')) parts.push_back(before);
        const auto* const end =
            std::min(secret->text.data() + secret->text.size(), credential.data() + credential.size());
        credential.remove_prefix(static_cast<std::size_t>(end - credential.data()));
    }
    if (!credential.empty()) parts.push_back(credential);
    return parts;
}

// Line breaks stay, with the indentation after them and the backslash before.
void replace_credential(std::string_view credential, std::string_view text, std::string& copy) {
    const auto lines = split_at_any(credential, "\r\n");
    for (const auto whole : lines) {
        auto line = trimmed(whole);
        if (line.ends_with('\\') && whole.data() != lines.back().data())
            line = line.substr(0, line.find_last_not_of('\\') + 1);
        if (!line.empty()) copy.replace(offset_in(text, line), line.size(), masking::placeholder_for_nothing(line));
    }
}

// git sends these unasked, and a host refuses a false login where it would serve a request with none.
void drop_git_logins(std::string_view text, const Settings& settings, const Parts& replaced, std::string& copy) {
    Parts logins = find_url_logins(text);
    for (const Setting& setting : settings)
        if (equals_ignoring_case(setting.name, "extraheader")) logins.push_back(setting.value);
    for (const auto login : logins) {
        if (std::ranges::any_of(replaced, [&](auto part) { return overlap(part, login); }))
            copy.replace(offset_in(text, login), login.size(), login.size(), '\0');
    }
    std::erase(copy, '\0');
}

std::set<std::string_view> known_credentials(const SettingsFilter& filter, std::string_view text, Format format) try {
    if (text.empty()) return {};
    const auto found = filter.credentials_in(text, format, read_settings(format, text));
    return {found.begin(), found.end()};
} catch (const Error&) {
    return {};
}

}  // namespace

Parts SettingsFilter::credentials_in(std::string_view text, Format format, const Settings& settings) const {
    Parts found;
    add_by_value(text, settings, found);
    for (std::size_t index = 0; index < settings.size(); ++index) {
        const auto& [name, value, parent, role] = settings[index];
        if (value.empty() || role != Setting::Role::value) continue;
        // git's user.signingKey names a key or is a public one, while Gradle's holds a private one.
        if (equals_ignoring_case(name, "signingkey") && parent == "user") continue;
        if (std::ranges::count(passed_names, name) > 0) {
            std::erase_if(found, [passed = value](auto part) { return overlap(part, passed); });
            continue;
        }
        const bool is_bound = std::ranges::count(secret_names, name) > 0;
        if (!is_bound && is_public_setting(name_at(settings, index), value)) continue;
        const auto hint = is_bound ? NameHint::sure : hint_at(settings, index);
        if (hint != NameHint::identifier) add_value(value, hint, format, found);
    }
    if (is_for_scripts) std::erase_if(found, [&](auto part) { return is_word_of_program(text, part); });
    // A URL to localhost keeps its password, so a setting that repeats it must too.
    for (const auto login : find_url_logins(text)) {
        if (is_localhost(text.substr(offset_in(text, login) + login.size())) && find_credentials(login).empty())
            std::erase(found, login.substr(0, login.size() - 1).substr(login.find(':') + 1));
    }
    return found;
}

std::string SettingsFilter::copy_of(std::string_view text, Format format, const Settings& settings,
                                    std::string_view known) const {
    const auto secrets = vault.find(text);
    std::string copy = secrets.empty() ? std::string(text) : vault.mask(text);
    Parts replaced;
    const auto readable = known_credentials(*this, known, format);
    for (const auto credential : credentials_in(text, format, settings))
        if (!readable.contains(credential))
            std::ranges::copy(beside_secrets(credential, secrets), std::back_inserter(replaced));
    // The longest last, so that a value in which shorter ones were found keeps one shape.
    std::ranges::sort(replaced, {}, &std::string_view::size);
    for (const auto credential : replaced) replace_credential(credential, text, copy);
    if (format == Format::git_config) drop_git_logins(text, settings, replaced, copy);
    return copy;
}

bool SettingsFilter::has_other_credential(std::string_view name, std::string_view value) const {
    const auto secrets = vault.find(value);
    auto credentials = find_credentials(value);
    if (is_credential_value(hint_of_name(name), value))
        credentials.push_back(trimmed(value.substr(leading_scheme(value).size())));
    return std::ranges::any_of(credentials, [&](auto each) { return !beside_secrets(each, secrets).empty(); });
}

}  // namespace postern::secrets
