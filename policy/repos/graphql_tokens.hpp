#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace postern::policy {

// Cuts a document into tokens (GraphQL, October 2021, 2.1). Throws Error for what is not GraphQL, and for the few
// spellings on which servers differ.
class GraphqlTokens {
public:
    enum class Kind : std::uint8_t { end, punctuator, name, number, string, block_string };

    explicit GraphqlTokens(std::string_view document);

    Kind kind() const { return kind_; }
    std::string_view text() const { return text_; }  // as written, so a string has its quotes
    std::string string_value() const;

    void advance();
    bool take(std::string_view word);  // advances if the token is this punctuator or name
    void expect(std::string_view word);
    std::string_view expect_name();
    [[noreturn]] void fail() const;

private:
    void skip_ignored();
    std::size_t string_length() const;
    std::size_t block_string_length() const;
    std::size_t number_length() const;

    std::string_view rest_;
    std::string_view text_;
    Kind kind_ = Kind::end;
};

}  // namespace postern::policy
