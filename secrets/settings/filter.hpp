#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "proxy/masking/vault/vault.hpp"
#include "secrets/formats/format.hpp"

namespace postern::secrets {

// Takes the credentials out of settings. A secret's value becomes its placeholder, and any other credential one that
// stands for nothing. All else stays, byte for byte.
struct SettingsFilter {
    masking::Vault vault;
    std::vector<std::string> secret_names;  // variables that hold a credential, whatever they are called
    std::vector<std::string> passed_names;  // variables that the command may have
    bool is_for_scripts = false;            // in which a word that is wrongly replaced breaks the program

    // `settings` are those of `text`. The credentials of `known`, a version of it that the command can read anyway,
    // stay.
    std::string copy_of(std::string_view text, Format format, const Settings& settings,
                        std::string_view known = {}) const;

    // As parts of `text`, which may overlap. It knows nothing of the vault's values.
    std::vector<std::string_view> credentials_in(std::string_view text, Format format, const Settings& settings) const;

    // Whether a variable holds a credential besides the vault's.
    bool has_other_credential(std::string_view name, std::string_view value) const;
};

}  // namespace postern::secrets
