#include "secrets/aws_profile.hpp"

#include <fmt/core.h>

#include <array>
#include <cstdlib>

#include "base/paths/path_resolver.hpp"
#include "base/paths/user_folders.hpp"
#include "base/text.hpp"
#include "proxy/masking/matching/secret_text.hpp"
#include "secrets/formats/format.hpp"

namespace postern::secrets {
namespace {

std::string variable_or(const char* name, const std::string& otherwise) {
    const char* const value = std::getenv(name);
    return value && *value ? value : otherwise;
}

std::string aws_profile_name() {
    return variable_or("AWS_PROFILE", variable_or("AWS_DEFAULT_PROFILE", "default"));
}

std::array<std::string, 2> aws_files() {
    const auto folder = UserFolders::from_environment().home / ".aws";
    return {variable_or("AWS_SHARED_CREDENTIALS_FILE", folder / "credentials"),
            variable_or("AWS_CONFIG_FILE", folder / "config")};
}

std::optional<std::string> setting_in_aws_file(const std::string& path, std::string_view name) {
    const masking::SecretText text(read_settings_file(path).value_or(""));
    const auto profile = aws_profile_name();
    for (const Setting& setting : read_settings(Format::ini, text.reveal())) {
        const auto section = trimmed(setting.parent.substr(setting.parent.starts_with("profile ") ? 8 : 0));
        if (section == profile && equals_ignoring_case(setting.name, name)) return std::string(setting.value);
    }
    return std::nullopt;
}

}  // namespace

std::optional<std::string> aws_profile_setting(std::string_view name) {
    for (const auto& file : aws_files())
        if (auto value = setting_in_aws_file(file, name)) return value;
    return std::nullopt;
}

std::string aws_profile_in_words() {
    const auto [credentials, config] = aws_files();
    return printable(fmt::format("the profile '{}' in {} or {}", aws_profile_name(), credentials, config));
}

bool aws_profile_is_indirect() {
    return aws_profile_setting("role_arn") || aws_profile_setting("sso_account_id") ||
           aws_profile_setting("login_session") ||
           (aws_profile_setting("credential_process") && !aws_profile_setting("aws_secret_access_key"));
}

policy::FromCommand aws_profile_command() {
    return {{"aws", "configure", "export-credentials", "--profile=" + aws_profile_name()}};
}

void replace_aws_profile(Environment& environment) {
    if (const auto region = aws_profile_setting("region")) {
        const auto given = environment.find("AWS_REGION");
        const auto chosen =
            environment.try_emplace("AWS_DEFAULT_REGION", given == environment.end() ? *region : given->second);
        environment.try_emplace("AWS_REGION", chosen.first->second);
    }
    environment.erase("AWS_PROFILE");
    environment.erase("AWS_DEFAULT_PROFILE");
}

}  // namespace postern::secrets
