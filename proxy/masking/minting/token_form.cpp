#include "proxy/masking/minting/token_form.hpp"

#include <boost/json/parse.hpp>
#include <boost/json/serialize.hpp>

#include <algorithm>
#include <set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "proxy/masking/matching/encoding.hpp"

namespace postern::masking {

std::string plain_field_name(std::string_view name) {
    std::string plain = lowered(name);
    std::erase_if(plain, [](char letter) { return letter == '_' || letter == '-'; });
    return plain;
}

TokenForm::TokenForm(std::string_view body) : is_json_(trimmed(body).starts_with('{')) {
    if (is_json_) {
        boost::system::error_code error;
        const auto document = boost::json::parse(body, error);
        if (error) throw Error("its body is not valid JSON");
        for (const auto& [name, value] : document.get_object()) {
            fields_.push_back(
                {name, value.is_string() ? std::string(value.get_string()) : serialize(value), value.is_string()});
        }
    } else {
        for (const auto pair : split_list(body, '&')) {
            const auto name = pair.substr(0, pair.find('='));
            fields_.push_back({form_decoded(name), form_decoded(pair.substr(std::min(name.size() + 1, pair.size())))});
        }
    }
    std::set<std::string> names;
    for (const Field& field : fields_) {
        if (!std::ranges::all_of(field.name, [](char c) { return is_letter_or_digit(c) || c == '_' || c == '-'; }))
            throw Error("its body is neither a form nor a JSON object with plain names");
        const bool may_repeat = field.name == "scope" || field.name == "resource" || field.name == "audience";
        if (!names.insert(plain_field_name(field.name)).second && !may_repeat) throw Error("it names a field twice");
    }
}

std::optional<std::string_view> TokenForm::find(std::string_view name) const {
    const auto found = std::ranges::find(fields_, name, &Field::name);
    return found == fields_.end() ? std::nullopt : std::optional<std::string_view>(found->value);
}

void TokenForm::set(std::string_view name, std::string_view value) {
    for (Field& field : fields_)
        if (field.name == name) field.value = value;
}

std::string TokenForm::text() const {
    if (is_json_) {
        boost::json::object object;
        for (const auto& [name, value, is_text] : fields_)
            object[name] = is_text ? boost::json::value(value) : boost::json::parse(value);
        return serialize(object);
    }
    std::string text;
    for (const Field& field : fields_)
        text.append(text.empty() ? "" : "&").append(field.name).append("=").append(percent_encoded(field.value));
    return text;
}

std::string_view TokenForm::content_type() const {
    return is_json_ ? "application/json" : "application/x-www-form-urlencoded";
}

}  // namespace postern::masking
