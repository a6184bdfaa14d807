#include "certs/origin_trust.hpp"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <algorithm>
#include <list>
#include <memory>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "base/handle.hpp"
#include "base/shell_words.hpp"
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
        // Not every system's folder holds its authorities, so the bundle stands in for it.
        if (const auto bundles = system_bundles();
            (sources_.system_bundle || sources_.system_folder) && !bundles.empty()) {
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

void add_lazy_lookup(X509_STORE* store, TrustSources sources) {
    X509_LOOKUP* lookup = store ? X509_STORE_add_lookup(store, lazy_lookup_method()) : nullptr;
    if (!lookup) throw Error("OpenSSL cannot set up the trusted certificates");
    X509_LOOKUP_set_method_data(lookup, new IssuerIndex(std::move(sources)));
}

// Each has a store of its own, since the general one vouches for every host.
struct ToolStore {
    std::string file;
    std::vector<policy::Host> hosts;
    Handle<X509_STORE, X509_STORE_free> store;
};
using ToolStores = std::vector<ToolStore>;

// A context owns its ToolStores in this slot.
int tool_stores_slot() {
    static const int slot =
        SSL_CTX_get_ex_new_index(0, nullptr, nullptr, nullptr,
                                 [](void* /*context*/, void* stores, CRYPTO_EX_DATA* /*data*/, int /*slot*/,
                                    long /*number*/, void* /*argument*/) { delete static_cast<ToolStores*>(stores); });
    return slot;
}

// A session that failed points here to the ToolStore that knows its peer's authority.
int knowing_store_slot() {
    static const int slot = SSL_get_ex_new_index(0, nullptr, nullptr, nullptr, nullptr);
    return slot;
}

// The checks are those of `first`, the host's name among them.
bool passes_with(X509_STORE& store, X509_STORE_CTX* first) {
    const Handle<X509_STORE_CTX, X509_STORE_CTX_free> again(X509_STORE_CTX_new());
    return again &&
           X509_STORE_CTX_init(again.get(), &store, X509_STORE_CTX_get0_cert(first),
                               X509_STORE_CTX_get0_untrusted(first)) == 1 &&
           X509_VERIFY_PARAM_set1(X509_STORE_CTX_get0_param(again.get()), X509_STORE_CTX_get0_param(first)) == 1 &&
           X509_verify_cert(again.get()) == 1;
}

std::optional<policy::Host> expected_host(X509_VERIFY_PARAM* checks) {
    if (const char* name = X509_VERIFY_PARAM_get0_host(checks, 0)) return policy::Host::parse(name);
    char* address = X509_VERIFY_PARAM_get1_ip_asc(checks);
    auto host = policy::Host::parse(address ? address : "");
    OPENSSL_free(address);
    return host;
}

int verify_with_tool_stores(X509_STORE_CTX* check, void* stores) {
    if (X509_verify_cert(check) == 1) return 1;
    auto* session = static_cast<SSL*>(X509_STORE_CTX_get_ex_data(check, SSL_get_ex_data_X509_STORE_CTX_idx()));
    const auto host = expected_host(X509_STORE_CTX_get0_param(check));
    for (auto& tool : *static_cast<ToolStores*>(stores)) {
        if (!passes_with(*tool.store, check)) continue;
        if (host && std::ranges::count(tool.hosts, *host) > 0) {
            X509_STORE_CTX_set_error(check, X509_V_OK);
            return 1;
        }
        SSL_set_ex_data(session, knowing_store_slot(), &tool);
    }
    return 0;
}

void add_tool_stores(SSL_CTX& context, const std::vector<ToolAuthority>& authorities) {
    auto stores = std::make_unique<ToolStores>();
    for (const auto& [file, certificates, hosts] : authorities) {
        auto& tool = stores->emplace_back();
        tool.file = file;
        tool.hosts = hosts;
        tool.store.reset(X509_STORE_new());
        add_lazy_lookup(tool.store.get(), {.certificates = certificates});
    }
    if (SSL_CTX_set_ex_data(&context, tool_stores_slot(), stores.get()) != 1) throw std::bad_alloc();
    SSL_CTX_set_cert_verify_callback(&context, verify_with_tool_stores, stores.release());
}

bool lacks_authority(long result) {
    return result == X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT || result == X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY ||
           result == X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE || result == X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN ||
           result == X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT;
}

}  // namespace

std::function<void(SSL_CTX&)> origin_trust(TrustSources sources, std::string_view also_pem,
                                           std::vector<ToolAuthority> of_tools) {
    sources.certificates += also_pem;
    return [sources = std::move(sources), of_tools = std::move(of_tools)](SSL_CTX& context) {
        add_lazy_lookup(SSL_CTX_get_cert_store(&context), sources);
        if (!of_tools.empty()) add_tool_stores(context, of_tools);
    };
}

std::string why_untrusted(const SSL& session) {
    const long result = SSL_get_verify_result(&session);
    std::string why = X509_verify_cert_error_string(result);
    if (const auto* tool = static_cast<const ToolStore*>(SSL_get_ex_data(&session, knowing_store_slot())))
        return fmt::format("{}; fix: start postern with SSL_CERT_FILE={}", why, shell_word(tool->file));
    if (lacks_authority(result))
        why += "; fix: if your company's authority signed it, start postern with SSL_CERT_FILE=THAT_AUTHORITY.pem";
    return why;
}

}  // namespace postern::certs
