#include "certs/trust_sources.hpp"

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "base/byte_order_mark.hpp"
#include "base/error.hpp"
#include "base/fd.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "base/paths/path_resolver.hpp"
#include "base/text.hpp"
#include "certs/pem.hpp"

namespace postern::certs {
namespace {

namespace fs = std::filesystem;

std::string certificates_in_folder(const fs::path& folder) {
    std::set<std::string> files;  // a hashed folder holds most certificates under two names
    std::error_code absent;
    for (const auto& entry : fs::directory_iterator(folder, absent)) {
        files.insert(only_certificates(read_trust_file(entry)));
    }
    std::string certificates;
    for (const auto& file : files) certificates += file;
    return certificates;
}

std::string certificates_in_named_file(const char* file) {
    try {
        return only_certificates(read_file(file, limits::trust_file_bytes));
    } catch (const Error& error) {
        throw Error(std::string("SSL_CERT_FILE: ") + error.what() + "; correct the variable or unset it");
    }
}

}  // namespace

TrustSources TrustSources::from_environment(const VariableLookup& lookup) {
    TrustSources sources;
    const char* file = lookup("SSL_CERT_FILE");
    sources.system_bundle = !file || *file == '\0' || is_among(file, system_bundles());
    if (!sources.system_bundle) sources.certificates = certificates_in_named_file(file);

    const char* list = lookup("SSL_CERT_DIR");
    const auto folders = split_list(list ? list : "", ':');
    sources.system_folder = folders.empty();
    for (const auto folder : folders) {
        if (is_among(folder, system_hashed_folders())) {
            sources.system_folder = true;
        } else {
            sources.certificates += certificates_in_folder(folder);
        }
    }
    return sources;
}

std::vector<fs::path> existing_paths(const std::vector<fs::path>& candidates) {
    std::vector<fs::path> found;
    Resolver resolve;
    for (const auto& candidate : candidates) {
        std::error_code absent;
        if (!fs::exists(candidate, absent)) continue;
        fs::path real = resolve(fs::absolute(candidate).native()).path;
        if (std::ranges::find(found, real) == found.end()) found.push_back(std::move(real));
    }
    return found;
}

std::vector<fs::path> system_bundles() {
    return existing_paths({
        "/etc/ssl/certs/ca-certificates.crt",                 // Debian, Ubuntu, Arch, Gentoo, NixOS
        "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem",  // Fedora, RHEL
        "/etc/pki/tls/certs/ca-bundle.crt",                   // older RHEL, Amazon Linux
        "/etc/ssl/ca-bundle.pem",                             // openSUSE
        "/etc/ssl/cert.pem",                                  // Alpine
    });
}

std::vector<fs::path> system_hashed_folders() {
    return existing_paths({"/etc/ssl/certs", "/etc/pki/tls/certs"});
}

bool is_among(const fs::path& path, const std::vector<fs::path>& others) {
    std::error_code absent;
    return std::ranges::any_of(others, [&](const fs::path& other) { return fs::equivalent(path, other, absent); });
}

// Touching fresh memory is most of what this costs a launch, so the text is never moved to make it grow.
std::string read_trust_file(const fs::path& path) {
    constexpr std::size_t room_to_append = 16384;
    std::error_code not_regular;
    const auto size = fs::file_size(path, not_regular);
    if (not_regular || size > limits::trust_file_bytes) return {};
    const Fd file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
    std::string content;
    content.reserve(size + room_to_append);
    content.resize(size);
    content.resize(std::max<ssize_t>(::read(file.get(), content.data(), size), 0));
    return content;
}

std::vector<std::pair<std::string, std::string>> settings_in(const fs::path& file) {
    auto text = read_trust_file(file);
    std::erase_if(text, [](char letter) { return letter == '"' || letter == '\''; });
    std::vector<std::pair<std::string, std::string>> settings;
    for (const auto line : split_list(without_byte_order_mark(text), '\n'))
        if (const auto equals = line.find('='); equals != std::string_view::npos)
            settings.emplace_back(lowered(trimmed(line.substr(0, equals))), trimmed(line.substr(equals + 1)));
    return settings;
}

fs::path path_in_setting(std::string_view value, const fs::path& home) {
    for (const std::string_view start : {"~/", "${HOME}/"})
        if (value.starts_with(start)) return home / value.substr(start.size());
    return value;
}

}  // namespace postern::certs
