#pragma once

#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/paths/writable_places.hpp"
#include "policy/policy.hpp"
#include "policy/termination.hpp"
#include "proxy/proxy.hpp"

namespace postern::run {

// How a run's traffic leaves: directly, through a company's proxy, or through a gateway.
struct WayOut {
    proxy::ProxySettings settings;
    std::shared_ptr<const policy::Judge> judge;
    std::shared_ptr<masking::Vault> vault;
    std::shared_ptr<certs::Authority> authority;  // null if no host is terminated here
    std::optional<policy::Host> likely_host;      // one that is terminated
    std::string authorities;                      // those that the command must trust besides the usual ones, as PEM
    std::vector<masking::PlaceholderVariable> placeholders;
    std::optional<std::chrono::sys_seconds> grant_expires;
    std::string description;  // for the opening line; empty if direct
    policy::TerminatedHosts terminated;

    // Throws Error.
    static WayOut open(const policy::Policy& policy, masking::Vault vault, const std::filesystem::path& home,
                       const WritablePlaces& places);

    // Makes the authority, if one is needed. Call it late, since it waits for OpenSSL.
    void add_authority();
};

// OpenSSL needs 3 ms for its first signature. This gets that over with.
void start_tls_library();

// The same on a thread, while the files are planned, if the run will need a signature.
std::future<void> start_tls_library_for(const policy::Policy& policy);

}  // namespace postern::run
