#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "proxy/http/message.hpp"
#include "proxy/masking/vault/keyring.hpp"

namespace postern::masking {

struct WholeReply {
    http::ResponseHead head;
    std::string body;
};

// Takes the Content-Encoding off. Throws Error if it is damaged or too large.
void decode_whole(WholeReply& reply);

// Who answered: OAuth servers call their tokens many things, while AWS calls many things tokens.
enum class Issuer : std::uint8_t { oauth, aws, agent_identity };

// A reply that may have tokens in it: JSON, a form, or AWS's XML.
class TokenReply {
public:
    struct Field {
        std::string name;  // see plain_field_name()
        std::string value;
    };

    // Throws Error if it is none of these.
    TokenReply(std::string_view body, Issuer issuer);

    // The same content, written so that each token stands in it in a form that is masked.
    const std::string& text() const { return text_; }

    const std::vector<Field>& tokens() const { return tokens_; }

    // Any field of the outermost object, by its plain name.
    std::optional<std::string_view> find(std::string_view name) const;

private:
    void read_json(std::string_view body);
    void read_xml(std::string_view body);
    void take(std::string_view name, std::string_view value, bool is_outermost);

    Issuer issuer_;
    std::string text_;
    std::vector<Field> tokens_;
    std::vector<Field> outermost_;
};

// By the plain name of the field that holds it.
SecretRole role_of_token(std::string_view name);

}  // namespace postern::masking
