#pragma once

#include <optional>
#include <string>

#include "base/process/environment.hpp"
#include "policy/secret_spec.hpp"

// $AWS_PROFILE, or the default profile, in ~/.aws.
namespace postern::secrets {

// A setting of that profile, from the credentials file or else the config file.
std::optional<std::string> aws_profile_setting(std::string_view name);

// For messages: its name and its files.
std::string aws_profile_in_words();

// Whether its keys come from a role, from single sign-on or from a program.
bool aws_profile_is_indirect();

// What prints them then.
policy::FromCommand aws_profile_command();

// The command cannot read ~/.aws. It gets the profile's region, and no name of a profile to look for.
void replace_aws_profile(Environment& environment);

}  // namespace postern::secrets
