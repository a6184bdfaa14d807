#include "secrets/variables.hpp"

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "base/error.hpp"
#include "base/paths/path_resolver.hpp"
#include "base/text.hpp"
#include "secrets/formats/format.hpp"
#include "secrets/formats/scanning.hpp"

namespace postern::secrets {

std::optional<masking::SecretText> value_in_environment(const std::string& name) {
    const char* const value = std::getenv(name.c_str());
    return value ? std::optional(masking::SecretText(std::string(trimmed(value)))) : std::nullopt;
}

std::optional<masking::SecretText> value_in_dotenv(const std::string& name, const SourcePlaces& places) {
    if (!places.has_workspace) return std::nullopt;
    const masking::SecretText text(read_settings_file(places.writable.resolve_unless_redirected(".env")).value_or(""));
    Settings settings;
    try {
        settings = read_settings(Format::dotenv, text.reveal());
    } catch (const Error& error) {
        throw Error(fmt::format("${} is not set, and .env cannot be read: {}", name, error.what()));
    }
    std::ranges::reverse(settings);
    const auto last = std::ranges::find(settings, name, &Setting::name);
    if (last == settings.end()) return std::nullopt;
    std::string value(last->value);
    const char quote = value.empty() ? ' ' : text.reveal()[offset_in(text.reveal(), last->value) - 1];
    if (quote != '\'' && value.find("${") != std::string::npos)
        throw Error(fmt::format("its value in .env refers to another variable. Set ${} instead", name));
    if (quote == '"') boost::replace_all(value, "\\\"", "\"");
    if (quote == '"') boost::replace_all(value, "\\\\", "\\");
    return masking::SecretText(std::move(value));
}

}  // namespace postern::secrets
