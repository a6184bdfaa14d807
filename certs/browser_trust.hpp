#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "certs/command_trust.hpp"

namespace postern::certs {

// Chromium, and so Playwright, Puppeteer and Electron, add to their own roots only what the user's NSS database holds.
// That has private keys too, so the command gets an empty one, whose pkcs11.txt loads the run's authorities and a copy
// of the user's certificates.
struct BrowserTrust {
    std::vector<TrustFile> files;
    std::string modules;  // pkcs11.txt
};

// `folder` is where the command will find the files. `database` is the user's, or empty. Throws Error.
BrowserTrust browser_trust(std::string_view authorities_pem, const std::filesystem::path& folder,
                           const std::filesystem::path& database);

}  // namespace postern::certs
