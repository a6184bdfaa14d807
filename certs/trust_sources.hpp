#pragma once

#include <cstdlib>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace postern::certs {

// Gives a variable's value, or null: std::getenv.
using VariableLookup = std::function<const char*(const char* name)>;

// Whom this user trusts. As in OpenSSL, SSL_CERT_FILE takes the place of the system's bundle and SSL_CERT_DIR that
// of the system's folder. The system's authorities are trusted while one of the two is left.
struct TrustSources {
    // The user's own, as PEM. They are read at once, because the command may be able to change their files.
    std::string certificates;
    bool system_bundle = false;
    bool system_folder = false;

    // Throws Error if SSL_CERT_FILE names a file that cannot be read.
    static TrustSources from_environment(const VariableLookup& lookup = std::getenv);
};

// Those of `candidates` that exist, without symbolic links and each once.
std::vector<std::filesystem::path> existing_paths(const std::vector<std::filesystem::path>& candidates);

// What this system has in the places that the common distributions use. The main one is first.
std::vector<std::filesystem::path> system_bundles();
std::vector<std::filesystem::path> system_hashed_folders();

bool is_among(const std::filesystem::path& path, const std::vector<std::filesystem::path>& others);

// Empty if it is not a regular file or cannot be read: such a file gave no trust before, either.
std::string read_trust_file(const std::filesystem::path& path);

// The `key = "value"` lines of a tool's settings file, with keys in lower case and without quotes.
std::vector<std::pair<std::string, std::string>> settings_in(const std::filesystem::path& file);

// Such a value as a path, which may start with ~/ or ${HOME}/.
std::filesystem::path path_in_setting(std::string_view value, const std::filesystem::path& home);

}  // namespace postern::certs
