#include "secrets/aws_keys.hpp"

#include <boost/json/monotonic_resource.hpp>
#include <boost/json/parse.hpp>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/secret_spec.hpp"
#include "secrets/aws_profile.hpp"
#include "secrets/source_command.hpp"
#include "secrets/variables.hpp"

namespace postern::secrets {
namespace {

constexpr const char* key_id_variable = "AWS_ACCESS_KEY_ID";
constexpr const char* session_variable = "AWS_SESSION_TOKEN";

struct AwsKeys {
    masking::SecretText secret_key;
    masking::SecretText key_id;
    masking::SecretText session_token;  // may be empty
};

AwsKeys keys_beside(const masking::SecretText& secret_key, const SourcePlaces& places) {
    // The three belong together, so they come from one place.
    const bool is_in_dotenv = !value_in_environment(key_id_variable);
    const auto variable = [&](const char* name) {
        return (is_in_dotenv ? value_in_dotenv(name, places) : value_in_environment(name))
            .value_or(masking::SecretText(""));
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

std::vector<masking::Secret> secrets_of_keys(const std::shared_ptr<const policy::SecretSpec>& spec,
                                             const AwsKeys& keys) {
    std::vector<masking::Secret> secrets{
        {spec, spec->name, spec->name, masking::SecretRole::aws_secret_key, keys.secret_key},
        {spec, spec->name + " id", key_id_variable, masking::SecretRole::aws_key_id, keys.key_id}};
    if (!keys.session_token.reveal().empty()) {
        secrets.push_back(
            {spec, spec->name + " session", session_variable, masking::SecretRole::token, keys.session_token});
    }
    return secrets;
}

}  // namespace

std::vector<masking::Secret> aws_keys(const std::shared_ptr<const policy::SecretSpec>& spec,
                                      const masking::SecretText& text, const SourcePlaces& places) {
    return secrets_of_keys(spec,
                           text.reveal().starts_with('{') ? keys_in_json(text.reveal()) : keys_beside(text, places));
}

bool takes_aws_profile(const policy::SecretSpec& spec, const SourcePlaces& places) {
    const std::string name = "AWS_SECRET_ACCESS_KEY";
    if (spec.sign != policy::Signing::aws_sigv4 || spec.from != policy::SecretOrigin(policy::FromVariable{name}))
        return false;
    return !value_in_environment(name) && (value_in_environment("AWS_PROFILE") || !value_in_dotenv(name, places));
}

std::vector<masking::Secret> aws_profile_keys(const std::shared_ptr<const policy::SecretSpec>& spec,
                                              const SourcePlaces& places, const std::stop_token& stop) {
    if (aws_profile_is_indirect()) {
        try {
            const auto printed = run_source_command(aws_profile_command(), places.writable, stop);
            return secrets_of_keys(spec, keys_in_json(printed.reveal()));
        } catch (const Error& error) {
            throw Error("cannot get the keys for " + aws_profile_in_words() + ": " + error.what());
        }
    }
    const auto setting = [](std::string_view name) {
        return masking::SecretText(aws_profile_setting(name).value_or(""));
    };
    const AwsKeys keys{setting("aws_secret_access_key"), setting("aws_access_key_id"), setting("aws_session_token")};
    if (keys.secret_key.reveal().empty() || keys.key_id.reveal().empty()) {
        throw Error("$AWS_SECRET_ACCESS_KEY is not set, and there are no keys for " + aws_profile_in_words() +
                    ". Set it, or set $AWS_PROFILE to one that `aws configure list-profiles` shows");
    }
    return secrets_of_keys(spec, keys);
}

}  // namespace postern::secrets
