#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

namespace postern {

// Gives a variable's value, or null: std::getenv.
using VariableLookup = std::function<const char*(const char* name)>;

// Where the certificates that this user trusts are kept. As in OpenSSL, SSL_CERT_FILE takes the place of the system's
// bundle and SSL_CERT_DIR that of the system's folder.
struct TrustSources {
    std::filesystem::path file;  // empty if the system has none
    std::vector<std::filesystem::path> folders;

    // Throws Error if SSL_CERT_FILE names a file that cannot be read.
    static TrustSources from_environment(const VariableLookup& lookup = std::getenv);
};

// The bundles that this system has in the usual places, without symbolic links and each once. The main one is first.
std::vector<std::filesystem::path> system_bundles();

}  // namespace postern
