#include "certs/command_trust.hpp"

#include <boost/endian/conversion.hpp>
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/bytes.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/text.hpp"
#include "certs/der.hpp"
#include "certs/java_store.hpp"
#include "certs/npm_roots.hpp"
#include "certs/pem.hpp"

namespace postern::certs {
namespace {

namespace fs = std::filesystem;

// When a variable's bundle needs the system's certificates, which take a client some 30 ms to parse.
enum class NeedsRoots : std::uint8_t {
    always,
    for_tunnels,  // npm's, which parses them again for every connection
    never,        // the client adds the bundle to roots of its own
};

// A variable that names a bundle. Where it overrides a setting in a file, that setting's bundle must not be lost.
struct BundleVariable {
    const char* name = nullptr;
    const char* settings_file = nullptr;  // in the home folder
    std::string_view setting;
    NeedsRoots needs_roots = NeedsRoots::always;
};

constexpr std::array bundle_variables = {
    BundleVariable{"AWS_CA_BUNDLE"},
    BundleVariable{"BUNDLE_SSL_CA_CERT"},
    BundleVariable{"CARGO_HTTP_CAINFO", ".cargo/config.toml", "cainfo"},
    BundleVariable{"CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE"},
    BundleVariable{"CONDA_SSL_VERIFY"},
    BundleVariable{"CURL_CA_BUNDLE"},
    BundleVariable{"DENO_CERT"},
    BundleVariable{"GIT_SSL_CAINFO", ".gitconfig", "sslCAInfo"},
    BundleVariable{"GRPC_DEFAULT_SSL_ROOTS_FILE_PATH"},
    BundleVariable{"HEX_CACERTS_PATH"},
    BundleVariable{"HTTPLIB2_CA_CERTS"},
    BundleVariable{"NIX_SSL_CERT_FILE"},
    BundleVariable{.name = "NODE_EXTRA_CA_CERTS", .needs_roots = NeedsRoots::never},
    BundleVariable{"NPM_CONFIG_CAFILE", ".npmrc", "cafile", NeedsRoots::for_tunnels},
    BundleVariable{"PERL_LWP_SSL_CA_FILE"},
    BundleVariable{"PIP_CERT", ".config/pip/pip.conf", "cert"},
    BundleVariable{"REQUESTS_CA_BUNDLE"},
    BundleVariable{"npm_config_cafile", ".npmrc", "cafile", NeedsRoots::for_tunnels},
};

// The files that lines such as `key = "~/file"` name.
std::vector<fs::path> files_in_settings(const fs::path& home, const BundleVariable& variable) {
    std::vector<fs::path> files;
    for (const auto& [key, value] : settings_in(home / variable.settings_file))
        if (equals_ignoring_case(key, variable.setting)) files.push_back(path_in_setting(value, home));
    return files;
}

// The name under which OpenSSL looks for a certificate whose subject is in canonical form, as an authority's is.
std::string hashed_name(std::string_view certificate_der) {
    const auto subject = subject_of(certificate_der);
    if (!subject) throw Error("an authority's certificate is damaged");
    const auto digest = sha1(der::values_in(*subject).front().content);
    return fmt::format("{:08x}.0", boost::endian::load_little_u32(byte_data(digest)));
}

class TrustBuilder {
public:
    TrustBuilder(std::string_view authorities_pem, fs::path folder, const VariableLookup& lookup, Tunnels tunnels)
        : authorities_(only_certificates(authorities_pem)),
          folder_(std::move(folder)),
          lookup_(lookup),
          tunnels_(tunnels) {}

    CommandTrust build(const MovedFolders& moved, bool has_npm_bundle) && {
        std::vector<std::string> certificates;
        for (const auto block : certificate_blocks(authorities_)) certificates.push_back(block_der(block));
        add_general_bundles();
        for (const auto& variable : bundle_variables)
            if (has_npm_bundle || variable.needs_roots != NeedsRoots::for_tunnels)
                set(variable.name, bundle_for(variable));
        add_java_stores(certificates, moved);
        add_hashed_folder(certificates);
        return std::move(trust_);
    }

private:
    static constexpr auto system_name = "system.pem";
    static constexpr auto added_name = "added.pem";

    void add_general_bundles() {
        const auto sources = TrustSources::from_environment(lookup_);
        const auto added = sources.certificates + authorities_;
        auto system = system_bundles_.empty() ? std::string() : read_trust_file(system_bundles_.front());
        system.append("\n").append(added);
        trust_.files.push_back({system_name, std::move(system), system_bundles_});
        trust_.files.push_back({added_name, added});
        general_name_ = sources.system_bundle || sources.system_folder ? system_name : added_name;
        set("SSL_CERT_FILE", general_name_);
    }

    std::string bundle_for(const BundleVariable& variable) {
        if (variable.needs_roots == NeedsRoots::for_tunnels && tunnels_ == Tunnels::none) return added_name;
        if (const char* before = lookup_(variable.name); before && *before != '\0') {
            if (is_among(before, system_bundles_)) return system_name;
            // The user chose these, perhaps in order to trust fewer.
            const auto chosen = only_certificates(read_trust_file(before));
            if (!chosen.empty()) return bundle_of(chosen + authorities_);
        }
        std::string configured;
        if (const char* home = lookup_("HOME"); home && variable.settings_file) {
            for (const auto& file : files_in_settings(home, variable)) {
                if (!is_among(file, system_bundles_)) configured += only_certificates(read_trust_file(file));
            }
        }
        if (configured.empty()) return variable.needs_roots == NeedsRoots::never ? added_name : general_name_;
        // A setting may be for one site only, so the others keep the general bundle.
        return bundle_of(configured + std::ranges::find(trust_.files, general_name_, &TrustFile::name)->content);
    }

    std::string bundle_of(std::string content) {
        const auto same = std::ranges::find(trust_.files, content, &TrustFile::content);
        if (same != trust_.files.end()) return same->name;
        trust_.files.push_back({fmt::format("bundle-{}.pem", trust_.files.size()), std::move(content)});
        return trust_.files.back().name;
    }

    void add_java_stores(std::span<const std::string> certificates, const MovedFolders& moved) {
        int count = 0;
        for (const auto& [seen, real] : java_store_files(lookup_, moved)) {
            if (auto store = java_store_with(read_trust_file(real), certificates)) {
                trust_.files.push_back({fmt::format("java-{}.jks", ++count), std::move(*store), {seen}});
            }
        }
    }

    // Unset, the variable stays so: some clients that read both it and SSL_CERT_FILE take no list of folders.
    void add_hashed_folder(std::span<const std::string> certificates) {
        const char* before = lookup_("SSL_CERT_DIR");
        if (!before || *before == '\0') return;
        for (const auto& der : certificates) trust_.files.push_back({hashed_name(der), certificate_pem(der)});
        trust_.variables.emplace_back("SSL_CERT_DIR", folder_.native() + ':' + before);
    }

    void set(const char* variable, const std::string& file_name) {
        trust_.variables.emplace_back(variable, folder_ / file_name);
    }

    std::string authorities_;
    fs::path folder_;
    const VariableLookup& lookup_;
    Tunnels tunnels_;
    std::vector<fs::path> system_bundles_ = system_bundles();
    std::string general_name_;
    CommandTrust trust_;
};

}  // namespace

CommandTrust command_trust(std::string_view authorities_pem, const fs::path& folder, const VariableLookup& lookup,
                           Tunnels tunnels, const MovedFolders& moved,
                           std::optional<std::span<const std::string>> npm_settings) {
    // npm's bundle is for settings that would hide NODE_EXTRA_CA_CERTS. It is slow only with the roots in it.
    const bool has_npm_bundle = tunnels == Tunnels::none || !npm_settings || npm_replaces_roots(lookup, *npm_settings);
    return TrustBuilder(authorities_pem, folder, lookup, tunnels).build(moved, has_npm_bundle);
}

}  // namespace postern::certs
