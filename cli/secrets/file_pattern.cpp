#include "cli/secrets/file_pattern.hpp"

#include <boost/json/parse.hpp>
#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/text.hpp"
#include "policy/secret_spec.hpp"

namespace postern {
namespace {

// Quotes round a value are the file's syntax, which its reader takes off.
std::string_view unquoted(std::string_view value) {
    const bool is_quoted =
        value.size() >= 2 && (value.front() == '"' || value.front() == '\'') && value.back() == value.front();
    return is_quoted ? value.substr(1, value.size() - 2) : value;
}

std::vector<std::string_view> first_groups(const RE2& pattern, std::string_view content) {
    std::vector<std::string_view> values;
    std::array<re2::StringPiece, 2> groups;
    const re2::StringPiece text(content.data(), content.size());
    for (std::size_t at = 0;
         at <= content.size() && pattern.Match(text, at, text.size(), RE2::UNANCHORED, groups.data(), 2);) {
        const std::string_view value = unquoted(trimmed({groups[1].data(), groups[1].size()}));
        if (!value.empty()) values.push_back(value);
        at = std::max<std::size_t>(at + 1, groups[0].data() + groups[0].size() - content.data());
    }
    return values;
}

// As in _authToken=${NPM_TOKEN}: the file's reader fills it in.
bool is_reference(std::string_view value) {
    return value.starts_with("${") && value.ends_with('}');
}

// Patterns are written for lines that end in LF, in a file that starts with its text.
SecretText with_plain_lines(std::string_view content) {
    if (content.starts_with("\xef\xbb\xbf")) content.remove_prefix(3);
    std::string lines;
    lines.reserve(content.size());
    for (; !content.empty(); content.remove_prefix(1)) {
        if (!content.starts_with("\r\n")) lines += content.front() == '\r' ? '\n' : content.front();
    }
    return SecretText(std::move(lines));
}

// Some writers of JSON escape "/" and "=", which the origin must get as they are.
SecretText as_read(std::string_view value, std::string_view file) {
    if (trimmed(file).starts_with('{') && value.find('\\') != std::string_view::npos) {
        boost::system::error_code error;
        const auto text = boost::json::parse(fmt::format("\"{}\"", value), error);
        if (!error) return SecretText(std::string(text.get_string()));
    }
    return SecretText(std::string(value));
}

}  // namespace

std::vector<Secret> secrets_in_file(const std::shared_ptr<const SecretSpec>& spec, std::string_view content) {
    const auto& from = std::get<FromMaskedFile>(spec->from);
    RE2::Options options;
    options.set_log_errors(false);
    options.set_encoding(RE2::Options::EncodingLatin1);  // so that \S takes any byte, and no value is cut short
    const RE2 pattern("(?m)" + from.pattern, options);
    if (!pattern.ok()) throw Error(fmt::format("its pattern is not a regular expression: {}", pattern.error()));
    if (pattern.NumberOfCapturingGroups() == 0)
        throw Error("its pattern needs a group round the value, as in 'token=(\\S+)'");

    const SecretText clean = with_plain_lines(content);
    auto values = first_groups(pattern, clean.reveal());
    if (values.empty() && !spec->optional)
        throw Error(fmt::format("its pattern matches nothing in {}", from.path.native()));
    std::erase_if(values, is_reference);
    if (values.size() > limits::secrets_in_one_file) {
        throw Error(fmt::format("its pattern matches more than {} times in {}", limits::secrets_in_one_file,
                                from.path.native()));
    }
    std::vector<Secret> secrets;
    secrets.reserve(values.size());
    for (const std::string_view value : values) {
        secrets.push_back({spec, fmt::format("{} {}", spec->name, secrets.size()), "", SecretRole::token,
                           as_read(value, clean.reveal())});
    }
    return secrets;
}

}  // namespace postern
