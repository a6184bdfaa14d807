#include "certs/origin_trust.hpp"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <list>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/handle.hpp"
#include "certs/pem.hpp"

namespace postern::certs {
namespace {

// Letter case and string type may differ. Neither changes the size, which rules out most names without parsing.
bool is_same_name(std::string_view der, const X509_NAME& wanted) {
    if (std::ssize(der) != i2d_X509_NAME(&wanted, nullptr)) return false;
    const auto* bytes = byte_data(der);
    const Handle<X509_NAME, X509_NAME_free> name(d2i_X509_NAME(nullptr, &bytes, std::ssize(der)));
    return name && X509_NAME_cmp(name.get(), &wanted) == 0;
}

// Finds trusted certificates by subject. Having OpenSSL load a system's bundle would take 19 ms.
class IssuerIndex {
public:
    explicit IssuerIndex(TrustSources sources) : sources_(std::move(sources)) {}

    // Puts every certificate of that subject in the store, and returns one of them.
    X509* load(const X509_NAME& subject, X509_STORE& store) {
        if (!indexed_) index_sources();
        index_hashed_files(subject);
        X509* found = nullptr;
        for (auto& entry : entries_) {
            if (!is_same_name(entry.subject, subject)) continue;
            if (!entry.parsed) {
                const auto der = block_der(entry.block);
                const auto* bytes = byte_data(der);
                entry.parsed.reset(d2i_X509_AUX(nullptr, &bytes, std::ssize(der)));
            }
            if (entry.parsed && X509_STORE_add_cert(&store, entry.parsed.get())) found = entry.parsed.get();
        }
        return found;
    }

private:
    struct Entry {
        std::string subject;
        std::string_view block;  // in texts_: keeping it decoded would touch as much fresh memory again
        Handle<X509, X509_free> parsed;
    };

    void index_sources() {
        index(std::move(sources_.certificates));
        if (sources_.system_folder) folders_ = system_hashed_folders();
        if (const auto bundles = system_bundles(); sources_.system_bundle && !bundles.empty()) {
            index(read_trust_file(bundles.front()));
        }
        indexed_ = true;
    }

    void index_hashed_files(const X509_NAME& subject) {
        const auto hash = X509_NAME_hash_ex(&subject, nullptr, nullptr, nullptr);
        for (const auto& folder : folders_) {
            for (int number = 0;; ++number) {
                auto pem = read_trust_file(folder / fmt::format("{:08x}.{}", hash, number));
                if (pem.empty()) break;
                if (std::ranges::find(texts_, pem) == texts_.end()) index(std::move(pem));
            }
        }
    }

    void index(std::string pem) {
        for (const auto block : certificate_blocks(texts_.emplace_back(std::move(pem)))) {
            const auto der = block_der(block);
            const auto subject = subject_of(der);
            if (!subject || std::ranges::find(entries_, block, &Entry::block) != entries_.end()) continue;
            entries_.push_back({std::string(*subject), block, nullptr});
        }
    }

    TrustSources sources_;
    bool indexed_ = false;
    std::vector<std::filesystem::path> folders_;
    std::list<std::string> texts_;
    std::vector<Entry> entries_;
};

IssuerIndex* index_of(X509_LOOKUP* lookup) {
    return static_cast<IssuerIndex*>(X509_LOOKUP_get_method_data(lookup));
}

int find_by_subject(X509_LOOKUP* lookup, X509_LOOKUP_TYPE type, const X509_NAME* subject, X509_OBJECT* result) {
    if (type != X509_LU_X509) return 0;
    ERR_set_mark();  // a damaged certificate in a bundle must not fail this handshake
    X509* found = index_of(lookup)->load(*subject, *X509_LOOKUP_get_store(lookup));
    ERR_pop_to_mark();
    if (!found || !X509_OBJECT_set1_X509(result, found)) return 0;
    X509_free(found);  // OpenSSL treats the result as borrowed, and would never drop the reference just taken
    return 1;
}

X509_LOOKUP_METHOD* lazy_lookup_method() {
    static const auto method = [] {
        Handle<X509_LOOKUP_METHOD, X509_LOOKUP_meth_free> made(X509_LOOKUP_meth_new("postern"));
        if (!made) throw std::bad_alloc();
        X509_LOOKUP_meth_set_get_by_subject(made.get(), find_by_subject);
        X509_LOOKUP_meth_set_free(made.get(), [](X509_LOOKUP* lookup) { delete index_of(lookup); });
        return made;
    }();
    return method.get();
}

}  // namespace

std::function<void(SSL_CTX&)> origin_trust(TrustSources sources, std::string_view also_pem) {
    sources.certificates += also_pem;
    return [sources = std::move(sources)](SSL_CTX& context) {
        X509_LOOKUP* lookup = X509_STORE_add_lookup(SSL_CTX_get_cert_store(&context), lazy_lookup_method());
        if (!lookup) throw Error("OpenSSL cannot set up the trusted certificates");
        X509_LOOKUP_set_method_data(lookup, new IssuerIndex(sources));
    };
}

}  // namespace postern::certs
