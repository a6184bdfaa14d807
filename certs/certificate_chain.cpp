#include "certs/certificate_chain.hpp"

#include <fmt/core.h>
#include <openssl/pem.h>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/files.hpp"
#include "base/limits.hpp"
#include "certs/pem.hpp"

namespace postern::certs {

CertificateChain::CertificateChain(std::string_view pem) {
    for (const auto block : certificate_blocks(pem)) {
        const auto der = block_der(block);
        const auto* bytes = byte_data(der);
        borrowed_.push_back(owned_.emplace_back(d2i_X509(nullptr, &bytes, std::ssize(der))).get());
        if (!borrowed_.back()) throw Error(fmt::format("certificate {} of the chain is damaged", owned_.size()));
    }
}

CertificateChain CertificateChain::read(const std::filesystem::path& certificates, const std::filesystem::path& key) {
    CertificateChain chain(read_file(certificates, limits::trust_file_bytes));
    if (chain.owned_.empty()) throw Error(fmt::format("{} holds no certificate in PEM", certificates.native()));
    const auto pem = read_file(key, limits::trust_file_bytes);
    const Handle<BIO, BIO_free> input(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
    const auto no_password = [](char*, int, int, void*) { return -1; };
    chain.key_.reset(PEM_read_bio_PrivateKey(input.get(), nullptr, no_password, nullptr));
    if (!chain.key_) throw Error(fmt::format("{} holds no unencrypted private key in PEM", key.native()));
    if (!X509_check_private_key(chain.borrowed_.front(), chain.key_.get())) {
        throw Error(
            fmt::format("{} is not the key of the first certificate in {}", key.native(), certificates.native()));
    }
    return chain;
}

}  // namespace postern::certs
