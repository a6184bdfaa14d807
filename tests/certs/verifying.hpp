#pragma once

#include <doctest/doctest.h>
#include <openssl/ssl.h>

#include <filesystem>
#include <fstream>
#include <map>

#include "base/handle.hpp"
#include "certs/authority.hpp"
#include "certs/origin_trust.hpp"

namespace postern::certs {

inline policy::Host host_named(std::string_view text) {
    return policy::Host::parse(text).value();
}

inline NameScope scope_of(std::initializer_list<std::string_view> patterns) {
    NameScope scope;
    for (const auto pattern : patterns) scope.add(policy::HostPattern::parse(pattern, policy::Purpose::allow));
    return scope;
}

// Verifies strictly, as a client that has `sources` would.
class Verifier {
public:
    explicit Verifier(TrustSources sources) { origin_trust(std::move(sources))(*context_); }
    explicit Verifier(std::string pem) : Verifier(TrustSources{.certificates = std::move(pem)}) {}

    int check(Authority& authority, std::string_view name, std::chrono::days from_now = {}) const {
        const auto host = host_named(name);
        return check(authority.leaf_for(host), host, Authority::Clock::now() + from_now);
    }

    int check(const Leaf& leaf, const policy::Host& host, Authority::Clock::time_point when) const {
        const Handle<X509_STORE_CTX, X509_STORE_CTX_free> run(X509_STORE_CTX_new());
        REQUIRE(X509_STORE_CTX_init(run.get(), SSL_CTX_get_cert_store(context_.get()), leaf.certificate, nullptr));
        X509_STORE_CTX_set_default(run.get(), "ssl_server");
        auto* wanted = X509_STORE_CTX_get0_param(run.get());
        X509_VERIFY_PARAM_set_flags(wanted, X509_V_FLAG_X509_STRICT | X509_V_FLAG_CHECK_SS_SIGNATURE);
        X509_VERIFY_PARAM_set_time(wanted, Authority::Clock::to_time_t(when));
        REQUIRE((host.address() ? X509_VERIFY_PARAM_set1_ip_asc(wanted, host.text().c_str())
                                : X509_VERIFY_PARAM_set1_host(wanted, host.text().c_str(), 0)));
        X509_verify_cert(run.get());
        return X509_STORE_CTX_get_error(run.get());
    }

private:
    Handle<SSL_CTX, SSL_CTX_free> context_{SSL_CTX_new(TLS_client_method())};
};

// A temporary folder, and variables that may name files in it.
class TrustingUser {
public:
    TrustingUser() {
        std::string pattern = std::filesystem::temp_directory_path() / "postern-certs-XXXXXX";
        REQUIRE(::mkdtemp(pattern.data()));
        folder = pattern;
    }
    TrustingUser(const TrustingUser&) = delete;
    TrustingUser& operator=(const TrustingUser&) = delete;
    ~TrustingUser() { std::filesystem::remove_all(folder); }

    std::string write(const std::string& name, std::string_view content) const {
        std::filesystem::create_directories((folder / name).parent_path());
        std::ofstream(folder / name) << content;
        return folder / name;
    }

    VariableLookup lookup() const {
        return [this](const char* name) { return variables.contains(name) ? variables.at(name).c_str() : nullptr; };
    }

    std::filesystem::path folder;
    std::map<std::string, std::string> variables;
};

}  // namespace postern::certs
