#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

namespace postern::gateway {

// Each key is two files, so that neither side holds what it does not need. Both are JSON Web Keys (RFC 8037).

// ID.issuer.json: signs grants. It gives no access to a gateway's certificates or placeholders.
struct IssuerKey {
    std::string id;
    std::int64_t generation = 0;
    std::string public_key;
    std::string private_key;
    std::string listener_pin;  // see Authority::pin()
};

// ID.gateway.json: checks grants, and cannot make one. What all replicas must agree on follows from its seed.
struct GatewayKey {
    std::string id;
    std::int64_t generation = 0;
    std::string public_key;
    std::string seed;

    std::string authority_seed() const;  // signs the certificates of terminated hosts
    std::string listener_seed() const;   // signs the gateway's own certificate
    std::string placeholder_key() const;

    bool operator==(const GatewayKey&) const = default;
};

struct KeyPair {
    IssuerKey issuer;
    GatewayKey gateway;

    static KeyPair generate(std::int64_t generation);
};

// These throw Error. The lists are never empty, and start with the oldest key.
std::vector<IssuerKey> read_issuer_keys(const std::filesystem::path& folder);
std::vector<GatewayKey> read_gateway_keys(const std::filesystem::path& folder);

// Of either half. 0 if the folder holds no key or does not exist.
std::int64_t newest_generation(const std::filesystem::path& folder);

// Returns the two files, the issuer's first. They are private to the user.
std::vector<std::filesystem::path> write_key_pair(const std::filesystem::path& folder, const KeyPair& pair);

}  // namespace postern::gateway
