#include "secrets/file_pattern.hpp"

#include <boost/json/parse.hpp>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/base64.hpp"
#include "base/byte_order_mark.hpp"
#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "policy/request_path.hpp"
#include "policy/secret_spec.hpp"
#include "secrets/formats/format.hpp"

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
    std::string lines;
    lines.reserve(content.size());
    for (; !content.empty(); content.remove_prefix(1)) {
        if (!content.starts_with("\r\n")) lines += content.front() == '\r' ? '\n' : content.front();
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
    if (values.size() > limits::secrets_in_one_file) {
        throw Error(fmt::format("its pattern matches more than {} times in {}", limits::secrets_in_one_file,
                                from.path.native()));
    }
    std::vector<masking::Secret> secrets;
    secrets.reserve(values.size());
    for (const std::string_view value : values) {
        secrets.push_back({spec, fmt::format("{} {}", spec->name, secrets.size()), "", masking::SecretRole::token,
                           as_read(value, clean.reveal())});
    }
    return secrets;
}

}  // namespace postern::secrets
