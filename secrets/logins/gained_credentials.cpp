#include "secrets/logins/gained_credentials.hpp"

#include <algorithm>

#include "base/error.hpp"

namespace postern::secrets {
namespace {

// In a log, or a file that is half written, only labels and values tell a credential.
Settings settings_if_any(Format format, std::string_view text) try {
    return read_settings(format, text);
} catch (const Error&) {
    return {};
}

}  // namespace

bool gains_credential(const SettingsFilter& filter, std::string_view path, std::string_view text,
                      std::string_view seen) {
    if (text.find('\0') != std::string_view::npos) return true;
    const auto is_new = [&](std::string_view credential) { return seen.find(credential) == std::string_view::npos; };
    const auto format = format_of(path, text);
    return std::ranges::any_of(filter.vault.find(text), is_new, &masking::FoundSecret::text) ||
           std::ranges::any_of(filter.credentials_in(text, format, settings_if_any(format, text)), is_new);
}

}  // namespace postern::secrets
