#include "secrets/aws_keys.hpp"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>

#include <cstdlib>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/secret_spec.hpp"

namespace postern::secrets {
namespace {

constexpr const char* key_id_variable = "AWS_ACCESS_KEY_ID";
constexpr const char* session_variable = "AWS_SESSION_TOKEN";

struct AwsKeys {
    masking::SecretText secret_key;
    masking::SecretText key_id;
    masking::SecretText session_token;  // may be empty
};

AwsKeys keys_beside(const masking::SecretText& secret_key) {
    const auto variable = [](const char* name) {
        const char* const value = std::getenv(name);
        return masking::SecretText(std::string(trimmed(value ? value : "")));
    };
    AwsKeys keys{secret_key, variable(key_id_variable), variable(session_variable)};
    if (keys.key_id.reveal().empty())
        throw Error("`sign: aws-sigv4` needs the key's id, but $AWS_ACCESS_KEY_ID is not set");
    return keys;
}

AwsKeys keys_in_json(std::string_view text) {
    std::string memory(4 * text.size() + 1024, '\0');  // the parsed copy, where it can be wiped
    boost::json::monotonic_resource resource(writable_bytes(memory), memory.size());
    boost::system::error_code error;
    const boost::json::value document = boost::json::parse(text, error, &resource);
    const auto member = [&](const char* name) {
        const auto* const value = document.is_object() ? document.get_object().if_contains(name) : nullptr;
        return masking::SecretText(value && value->is_string() ? std::string(value->get_string()) : std::string());
    };
    AwsKeys keys{member("SecretAccessKey"), member("AccessKeyId"), member("SessionToken")};
    masking::wipe(memory);
    if (keys.secret_key.reveal().empty() || keys.key_id.reveal().empty()) {
        throw Error("its source gave no JSON object with AccessKeyId and SecretAccessKey");
    }
    return keys;
}

}  // namespace

std::vector<masking::Secret> aws_keys(const std::shared_ptr<const policy::SecretSpec>& spec,
                                      const masking::SecretText& text) {
    const AwsKeys keys = text.reveal().starts_with('{') ? keys_in_json(text.reveal()) : keys_beside(text);
    std::vector<masking::Secret> secrets{
        {spec, spec->name, spec->name, masking::SecretRole::aws_secret_key, keys.secret_key},
        {spec, spec->name + " id", key_id_variable, masking::SecretRole::aws_key_id, keys.key_id}};
    if (!keys.session_token.reveal().empty()) {
        secrets.push_back(
            {spec, spec->name + " session", session_variable, masking::SecretRole::token, keys.session_token});
    }
    return secrets;
}

}  // namespace postern::secrets
