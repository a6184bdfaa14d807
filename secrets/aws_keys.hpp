#pragma once

#include <memory>
#include <stop_token>
#include <vector>

#include "proxy/masking/vault/keyring.hpp"
#include "secrets/variables.hpp"

namespace postern::secrets {

// The secret key, the key id and any session token. `text` is either the secret key, and the others are in the
// environment, or all of them in the JSON of AWS's credential_process. Throws Error.
std::vector<masking::Secret> aws_keys(const std::shared_ptr<const policy::SecretSpec>& spec,
                                      const masking::SecretText& text, const SourcePlaces& places);

// Whether `spec` is for keys that neither the environment nor .env has, so that they are the AWS profile's.
bool takes_aws_profile(const policy::SecretSpec& spec, const SourcePlaces& places);

std::vector<masking::Secret> aws_profile_keys(const std::shared_ptr<const policy::SecretSpec>& spec,
                                              const SourcePlaces& places, const std::stop_token& stop);

}  // namespace postern::secrets
