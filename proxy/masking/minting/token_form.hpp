#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace postern::masking {

// The fields of a request for tokens, as a form or a flat JSON object. It is written afresh, so that no server can
// find another grant in it than postern did.
class TokenForm {
public:
    struct Field {
        std::string name;
        std::string value;
        bool is_text = true;  // otherwise `value` is JSON: a number, a switch or a list
    };

    // Throws Error if it is neither, or names a field twice.
    explicit TokenForm(std::string_view body);

    std::vector<Field>& fields() { return fields_; }
    std::optional<std::string_view> find(std::string_view name) const;
    void set(std::string_view name, std::string_view value);  // of a field that it has

    std::string text() const;
    std::string_view content_type() const;

private:
    bool is_json_;
    std::vector<Field> fields_;
};

// In lower case and without "_" and "-", so that refreshToken is refresh_token.
std::string plain_field_name(std::string_view name);

}  // namespace postern::masking
