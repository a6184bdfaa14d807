#include "secrets/file_pattern.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/json/parse.hpp>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/base64.hpp"
#include "base/byte_order_mark.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "policy/request_path.hpp"
#include "policy/secret_spec.hpp"
#include "proxy/masking/request/agent_identity.hpp"
#include "secrets/formats/format.hpp"
#include "secrets/logins/login_file.hpp"

namespace postern::secrets {
namespace {

// Quotes round a value are the file's syntax, which its reader takes off.
std::string_view unquoted(std::string_view value) {
    const bool is_quoted =
        value.size() >= 2 && (value.front() == '"' || value.front() == '\'') && value.back() == value.front();
    return is_quoted ? value.substr(1, value.size() - 2) : value;
}

// Patterns are written for lines that end in LF, in a file that starts with its text.
masking::SecretText with_plain_lines(std::string_view content) {
    content = without_byte_order_mark(content);
    std::string lines(content);
    if (content.find('\r') != std::string_view::npos) {
        boost::replace_all(lines, "\r\n", "\n");
        std::ranges::replace(lines, '\r', '\n');
    }
    return masking::SecretText(std::move(lines));
}

std::optional<std::string> json_decoded(std::string_view value) {
    boost::system::error_code error;
    const auto text = boost::json::parse(fmt::format("\"{}\"", value), error);
    return error ? std::nullopt : std::optional(std::string(text.get_string()));
}

// The origin must get what the file's reader would make of `value`, which is a part of `file`.
masking::SecretText as_read(std::string_view value, std::string_view file) {
    const std::string_view before = file.substr(0, value.data() - file.data());
    const std::string_view word = before.substr(before.find_last_of(" \t\n") + 1);
    std::optional<std::string> decoded;
    if (before.substr(0, before.find_last_not_of("= \t\"'") + 1).ends_with(":_password")) {
        decoded = base64_decode(value);  // npm's
    } else if (file.substr(before.size() + value.size()).starts_with('@') &&
               word.find("://") != std::string_view::npos) {
        decoded = policy::percent_decoded(value);
    } else if (is_json_text(file) && value.find('\\') != std::string_view::npos) {
        decoded = json_decoded(value);
    }
    return masking::SecretText(decoded ? *std::move(decoded) : std::string(value));
}

std::vector<std::string_view> first_groups(const std::string& pattern, std::string_view content) {
    RE2::Options options;
    options.set_log_errors(false);
    options.set_encoding(RE2::Options::EncodingLatin1);  // so that \S takes any byte, and no value is cut short
    const RE2 compiled("(?m)" + pattern, options);
    if (!compiled.ok()) throw Error(fmt::format("its pattern is not a regular expression: {}", compiled.error()));
    if (compiled.NumberOfCapturingGroups() == 0)
        throw Error("its pattern needs a group round the value, as in 'token=(\\S+)'");

    std::vector<std::string_view> values;
    std::array<re2::StringPiece, 2> groups;
    const re2::StringPiece text(content.data(), content.size());
    for (std::size_t at = 0;
         at <= content.size() && compiled.Match(text, at, text.size(), RE2::UNANCHORED, groups.data(), 2);) {
        const std::string_view value = unquoted(trimmed({groups[1].data(), groups[1].size()}));
        if (!value.empty()) values.push_back(value);
        at = std::max<std::size_t>(at + 1, groups[0].data() + groups[0].size() - content.data());
    }
    return values;
}

// A login cannot be renewed without its client's secret, which the copy would otherwise show as standing for nothing.
void add_client_secrets(const LoginFile& file, std::vector<std::string_view>& values) {
    const auto matched = values;
    for (const auto& field : file.fields()) {
        const auto is_beside = [&](std::string_view value) {
            const auto* const other = file.field_at(value);
            return other && other->group == field.group;
        };
        const auto is_it = [&](std::string_view value) { return file.field_at(value) == &field; };
        if (field.name == "clientsecret" && !masking::why_not_maskable(field.value) &&
            std::ranges::any_of(matched, is_beside) && std::ranges::none_of(matched, is_it))
            values.push_back(field.value);
    }
}

std::vector<masking::Secret> secrets_of_values(const std::shared_ptr<const policy::SecretSpec>& spec,
                                               std::vector<std::string_view> values, std::string_view text) {
    const auto& from = std::get<policy::FromMaskedFile>(spec->from);
    const LoginFile file(from.path.native(), from.has_copy ? text : "");
    if (spec->token_url) add_client_secrets(file, values);
    const auto identity = masking::AgentIdentity::in(text);
    std::vector<masking::Secret> secrets;
    for (const std::string_view value : values) {
        masking::Secret secret{spec, fmt::format("{} {}", spec->name, secrets.size()), "", masking::SecretRole::token,
                               as_read(value, text)};
        if (identity && identity->written.reveal() == secret.value.reveal()) {
            secret.role = masking::SecretRole::agent_key;
            secret.value = identity->key;
            secret.group = identity->runtime_id;
        } else if (const auto* const field = file.field_at(value)) {
            // By its field, so that a value keeps its placeholder when the file's order changes.
            const auto label = fmt::format("{} {} {}", spec->name, field->group, field->name);
            if (std::ranges::count(secrets, label, &masking::Secret::label) == 0) secret.label = label;
            secret.group = field->group;
            const auto role = masking::role_of_token(field->name);
            if (role == masking::SecretRole::id_token || (role == masking::SecretRole::grant && spec->token_url))
                secret.role = role;
        }
        secrets.push_back(std::move(secret));
    }
    return secrets;
}

}  // namespace

std::vector<masking::Secret> secrets_in_file(const std::shared_ptr<const policy::SecretSpec>& spec,
                                             std::string_view content) {
    const auto& from = std::get<policy::FromMaskedFile>(spec->from);
    const masking::SecretText clean = with_plain_lines(content);
    auto values = first_groups(from.pattern, clean.reveal());
    if (values.empty() && !spec->optional)
        throw Error(fmt::format("its pattern matches nothing in {}", from.path.native()));
    // As in _authToken=${NPM_TOKEN}: the file's reader fills it in.
    std::erase_if(values, [](auto value) { return value.starts_with("${") && value.ends_with('}'); });
    if (spec->optional) std::erase_if(values, [](auto value) { return masking::why_not_maskable(value).has_value(); });
    if (values.size() > limits::secrets_in_one_file) {
        throw Error(fmt::format("its pattern matches more than {} times in {}", limits::secrets_in_one_file,
                                from.path.native()));
    }
    auto secrets = secrets_of_values(spec, std::move(values), clean.reveal());
    const char* const given = std::getenv(from.variable.c_str());
    if (!secrets.empty() && !(given && *given)) secrets.front().variable = from.variable;
    if (spec->token_url && !spec->optional &&
        std::ranges::count(secrets, masking::SecretRole::grant, &masking::Secret::role) == 0)
        throw Error(fmt::format("it has `oauth:`, but its pattern finds no refresh token or client secret in {}",
                                from.path.native()));
    return secrets;
}

}  // namespace postern::secrets
