#include "certs/authority.hpp"

#include <openssl/x509.h>

#include <algorithm>
#include <map>
#include <optional>

#include "base/bytes.hpp"
#include "base/digest.hpp"
#include "base/error.hpp"
#include "base/handle.hpp"
#include "base/limits.hpp"
#include "base/random.hpp"
#include "certs/certificate_writer.hpp"
#include "certs/pem.hpp"

namespace postern::certs {

struct Authority::State {
    struct CachedLeaf {
        Handle<X509, X509_free> certificate;
        Clock::time_point issued;
        std::uint64_t last_use = 0;
    };

    explicit State(std::string_view seed) : key(seed) {}

    Handle<X509, X509_free> issue(const policy::Host& host, Clock::time_point now) {
        if (!leaf_key) leaf_key.emplace(random_bytes(32));
        const auto der = write_leaf_certificate(key, host, *leaf_key, now);
        const auto* bytes = byte_data(der);
        Handle<X509, X509_free> certificate(d2i_X509(nullptr, &bytes, std::ssize(der)));
        if (!certificate) throw Error("OpenSSL refuses the certificate made for " + host.text());
        return certificate;
    }

    P256Key key;
    std::optional<P256Key> leaf_key;  // one for all leaves, made with the first
    std::map<policy::Host, CachedLeaf> leaves;
    std::uint64_t uses = 0;
};

Authority::Authority() : Authority(random_bytes(32)) {}

Authority::Authority(std::string_view seed) : state_(std::make_unique<State>(seed)) {}

Authority::~Authority() = default;

std::string Authority::certificate(const NameScope& scope) const {
    return certificate_pem(write_authority_certificate(state_->key, scope, Clock::now()));
}

std::string Authority::pin() const {
    return sha256(state_->key.public_point);
}

Leaf Authority::leaf_for(const policy::Host& host, Clock::time_point now) {
    auto& leaves = state_->leaves;
    if (leaves.size() >= limits::cached_leaves && !leaves.contains(host)) {
        leaves.erase(std::ranges::min_element(leaves, {}, [](const auto& entry) { return entry.second.last_use; }));
    }
    auto& leaf = leaves[host];
    // The clock may also have been set back.
    if (!leaf.certificate || now < leaf.issued || now - leaf.issued > limits::leaf_renewal_age) {
        leaf.certificate = state_->issue(host, now);
        leaf.issued = now;
    }
    leaf.last_use = ++state_->uses;
    return {leaf.certificate.get(), state_->leaf_key->handle.get()};
}

}  // namespace postern::certs
