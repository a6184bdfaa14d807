#pragma once

#include <openssl/types.h>

#include <chrono>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "certs/name_scope.hpp"
#include "policy/host.hpp"

namespace postern::certs {

// Borrowed from the authority that issued it. Valid until the next call: OpenSSL takes its own references.
struct Leaf {
    X509* certificate = nullptr;
    EVP_PKEY* key = nullptr;
    std::span<X509* const> chain;  // the intermediates to send along
};

// Signs the certificates that terminated hosts are served with. Used by one thread. Throws Error.
class Authority {
public:
    using Clock = std::chrono::system_clock;

    // With a new key, which never leaves this process's memory: make it after the command's process is forked.
    Authority();
    // The same secret seed gives the same name and key, so replicas can stand in for each other.
    explicit Authority(std::string_view seed);
    ~Authority();

    // The certificate for clients to trust, as PEM. It makes them accept this authority's leaves within `scope` only.
    std::string certificate(const NameScope& scope) const;

    // The SHA-256 of the public key, by which a client can recognise that certificate without having it.
    std::string pin() const;

    Leaf leaf_for(const policy::Host& host, Clock::time_point now = Clock::now());

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace postern::certs
