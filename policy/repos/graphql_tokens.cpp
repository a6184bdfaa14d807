#include "policy/repos/graphql_tokens.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <boost/json/parse.hpp>
#include <fmt/core.h>

#include <algorithm>

#include "base/error.hpp"
#include "base/text.hpp"

namespace postern::policy {
namespace {

constexpr std::string_view block_quotes = R"(""")";
constexpr std::string_view graphql_digits = "0123456789";

bool is_graphql_name_letter(char letter) {
    return letter == '_' || (to_lower(letter) >= 'a' && to_lower(letter) <= 'z') || (letter >= '0' && letter <= '9');
}

// Some servers end a comment at a carriage return, and some stop reading at a zero byte.
void refuse_control_characters(std::string_view document) {
    for (std::size_t at = 0; at < document.size(); ++at) {
        const auto letter = static_cast<unsigned char>(document[at]);
        if (letter >= ' ' || letter == '\t' || letter == '\n' || document.substr(at, 2) == "\r\n") continue;
        throw Error("its GraphQL holds a control character");
    }
}

}  // namespace

GraphqlTokens::GraphqlTokens(std::string_view document) : rest_(document) {
    refuse_control_characters(document);
    if (rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
    advance();
}

void GraphqlTokens::skip_ignored() {
    for (;;) {
        rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n,"), rest_.size()));
        if (!rest_.starts_with('#')) return;
        rest_.remove_prefix(std::min(rest_.find('\n'), rest_.size()));
    }
}

void GraphqlTokens::advance() {
    skip_ignored();
    text_ = rest_;
    std::size_t length = 0;
    if (rest_.empty()) {
        kind_ = Kind::end;
    } else if (rest_.starts_with(block_quotes)) {
        kind_ = Kind::block_string;
        length = block_string_length();
    } else if (rest_.starts_with('"')) {
        kind_ = Kind::string;
        length = string_length();
    } else if (rest_.starts_with('-') || graphql_digits.find(rest_.front()) != std::string_view::npos) {
        kind_ = Kind::number;
        length = number_length();
    } else if (is_graphql_name_letter(rest_.front())) {
        kind_ = Kind::name;
        length = static_cast<std::size_t>(std::ranges::find_if_not(rest_, is_graphql_name_letter) - rest_.begin());
    } else {
        kind_ = Kind::punctuator;
        length = rest_.starts_with("...") ? 3 : 1;
        if (length == 1 && std::string_view("!$():=@[]{}").find(rest_.front()) == std::string_view::npos) fail();
    }
    text_ = rest_.substr(0, length);
    rest_.remove_prefix(length);
}

std::size_t GraphqlTokens::string_length() const {
    for (std::size_t at = 1; at < rest_.size() && rest_[at] != '\n'; ++at) {
        if (rest_[at] == '"') return at + 1;
        if (rest_[at] != '\\') continue;
        ++at;
        if (at == rest_.size() || std::string_view(R"("\/bfnrtu)").find(rest_[at]) == std::string_view::npos) break;
    }
    fail();
}

std::size_t GraphqlTokens::block_string_length() const {
    const auto end = rest_.find(block_quotes, block_quotes.size());
    if (end == std::string_view::npos) fail();
    const auto length = end + block_quotes.size();
    if (rest_[end - 1] == '\\' || rest_.substr(length).starts_with('"')) {
        throw Error("servers differ on where one of its block strings ends: pass that text as a variable");
    }
    return length;
}

// Only its end matters, and no name may touch that.
std::size_t GraphqlTokens::number_length() const {
    const auto length = std::min(rest_.find_first_not_of("0123456789.eE+-"), rest_.size());
    if (graphql_digits.find(rest_[length - 1]) == std::string_view::npos) fail();
    if (length < rest_.size() && is_graphql_name_letter(rest_[length])) fail();
    return length;
}

std::string GraphqlTokens::string_value() const {
    if (kind_ == Kind::block_string) return std::string(text_.substr(3, text_.size() - 6));
    // Its escapes are JSON's, but it may hold a tab.
    boost::system::error_code error;
    const auto value = boost::json::parse(boost::replace_all_copy(std::string(text_), "\t", "\\t"), error);
    if (error) fail();
    return std::string(value.get_string());
}

bool GraphqlTokens::take(std::string_view word) {
    if (text_ != word) return false;
    advance();
    return true;
}

void GraphqlTokens::expect(std::string_view word) {
    if (!take(word)) fail();
}

std::string_view GraphqlTokens::expect_name() {
    if (kind_ != Kind::name) fail();
    const auto name = text_;
    advance();
    return name;
}

void GraphqlTokens::fail() const {
    if (text_.empty()) throw Error("its GraphQL ends too soon");
    throw Error(fmt::format("its GraphQL cannot be read at '{}'", printable(text_.substr(0, 30))));
}

}  // namespace postern::policy
