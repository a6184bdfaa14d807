#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proxy/masking/minting/token_reply.hpp"
#include "secrets/formats/format.hpp"

namespace postern::secrets {

// The fields of a file of logins. It refers to the text that it was given.
class LoginFile {
public:
    struct Field {
        std::string name;   // plain, and as a token reply calls it: "accesstoken" for "access" too
        std::string group;  // tells the logins of one file apart
        std::string_view value;
    };

    // A text that its format's reader cannot follow has no fields.
    LoginFile(std::string_view path, std::string_view text);

    const std::vector<Field>& fields() const { return fields_; }

    // The one that `part`, of the same text, lies in.
    const Field* field_at(std::string_view part) const;

    std::optional<std::string> value_of(std::string_view group, std::string_view name) const;
    std::optional<std::chrono::sys_seconds> expiry_of(std::string_view group) const;

    // The text with the reply's tokens and expiry in that login's fields. All else stays.
    std::string renewed(std::string_view group, const masking::TokenReply& reply) const;

    // What a token server would have said in giving that login.
    std::string as_token_reply(std::string_view group) const;

private:
    void join_only_login();
    std::optional<std::string> renewed_value(const Field& field, const masking::TokenReply& reply) const;

    std::string_view text_;
    Format format_;
    std::vector<Field> fields_;
};

}  // namespace postern::secrets
