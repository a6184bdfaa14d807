#pragma once

#include <optional>
#include <string>

#include "base/paths/writable_places.hpp"
#include "proxy/masking/matching/secret_text.hpp"

namespace postern::secrets {

struct SourcePlaces {
    SourcePlaces(WritablePlaces places) : writable(std::move(places)) {}  // NOLINT(*-explicit-*): a run's

    WritablePlaces writable;
    bool has_workspace = true;  // a gateway has none, and so no .env
};

// The value of a variable, without blanks at its ends; nothing if it is not set.
std::optional<masking::SecretText> value_in_environment(const std::string& name);

// What the workspace's .env gives it, as dotenv libraries read that. Throws Error if the file cannot be read.
std::optional<masking::SecretText> value_in_dotenv(const std::string& name, const SourcePlaces& places);

}  // namespace postern::secrets
