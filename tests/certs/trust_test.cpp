#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include <algorithm>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "certs/command_trust.hpp"
#include "certs/java_store.hpp"
#include "certs/pem.hpp"
#include "tests/certs/verifying.hpp"

namespace postern::certs {
namespace {

struct KnownAuthority {
    Authority authority;
    std::string pem = authority.certificate(NameScope::everything());

    bool is_trusted_by(const Verifier& verifier) { return verifier.check(authority, "origin.test") == X509_V_OK; }
};

const std::string& bundle_in(const CommandTrust& trust, std::string_view variable) {
    const auto found = std::ranges::find(trust.variables, variable, [](const auto& pair) { return pair.first; });
    REQUIRE(found != trust.variables.end());
    const auto file = std::ranges::find(trust.files, found->second.substr(sizeof "/inside"), &TrustFile::name);
    REQUIRE(file != trust.files.end());
    return file->content;
}

}  // namespace

TEST_CASE("SSL_CERT_FILE and SSL_CERT_DIR each take the place of the system's own") {
    KnownAuthority in_file;
    KnownAuthority in_folder;
    TrustingUser user;
    const auto defaults = TrustSources::from_environment(user.lookup());
    CHECK((defaults.system_bundle && defaults.system_folder));
    CHECK_FALSE(in_file.is_trusted_by(Verifier(defaults)));

    user.variables["SSL_CERT_FILE"] = user.write("file.pem", in_file.pem);
    CHECK(TrustSources::from_environment(user.lookup()).system_folder);
    user.write("certs/0a1b2c3d.0", in_folder.pem);
    user.variables["SSL_CERT_DIR"] = "/absent::" + (user.folder / "certs").string();
    const auto sources = TrustSources::from_environment(user.lookup());
    CHECK_FALSE((sources.system_bundle || sources.system_folder));

    KnownAuthority planted_later;
    user.write("file.pem", planted_later.pem);
    const Verifier verifier(sources);
    CHECK(in_file.is_trusted_by(verifier));
    CHECK(in_folder.is_trusted_by(verifier));
    CHECK_FALSE(planted_later.is_trusted_by(verifier));

    user.variables["SSL_CERT_FILE"] = "/absent.pem";
    CHECK_THROWS_WITH_AS(TrustSources::from_environment(user.lookup()), doctest::Contains("SSL_CERT_FILE"), Error);
}

TEST_CASE("a bundle is read past a byte order mark, CRLF, comments and damaged blocks") {
    KnownAuthority first;
    KnownAuthority last;
    const Verifier verifier("\xef\xbb\xbf" + boost::replace_all_copy(first.pem, "\n", "\r\n") + "# note\n" +
                            certificate_pem("junk") + "-----BEGIN CERTIFICATE-----\ncut short\n" + last.pem);
    CHECK(first.is_trusted_by(verifier));
    CHECK(last.is_trusted_by(verifier));
}

TEST_CASE("the subject that is found quickly is the one OpenSSL parses, throughout the system's bundle") {
    const auto bundle = read_trust_file(system_bundles().at(0));
    const auto blocks = certificate_blocks(bundle);
    REQUIRE_FALSE(blocks.empty());
    for (const auto block : blocks) {
        const auto der = block_der(block);
        const auto* bytes = byte_data(der);
        const Handle<X509, X509_free> parsed(d2i_X509(nullptr, &bytes, std::ssize(der)));
        std::size_t size = 0;
        REQUIRE(X509_NAME_get0_der(X509_get_subject_name(parsed.get()), &bytes, &size));
        CHECK((subject_of(der) == as_text({bytes, size})));
    }
}

TEST_CASE("each variable keeps what it trusted and gains the authority") {
    KnownAuthority run;
    KnownAuthority company;
    KnownAuthority pinned;
    KnownAuthority registry;
    TrustingUser user;
    const std::string key = "-----BEGIN PRIVATE KEY-----\nc2VjcmV0\n-----END PRIVATE KEY-----\n";
    user.variables = {{"SSL_CERT_FILE", user.write("company.pem", key + company.pem)},
                      {"REQUESTS_CA_BUNDLE", user.write("pinned.pem", pinned.pem + key)},
                      {"HOME", user.folder}};
    user.write("registry.pem", registry.pem);
    user.write(".npmrc", "fund=false\r\ncafile = \"~/registry.pem\"\r\n");
    const auto trust = command_trust(run.pem, "/inside", user.lookup());

    const auto& general = bundle_in(trust, "SSL_CERT_FILE");
    CHECK(general.starts_with(read_trust_file(system_bundles().at(0))));
    CHECK(general.ends_with(company.pem + run.pem));
    CHECK(bundle_in(trust, "CURL_CA_BUNDLE") == general);
    CHECK(bundle_in(trust, "npm_config_cafile") == registry.pem + general);
    CHECK(bundle_in(trust, "REQUESTS_CA_BUNDLE") == pinned.pem + run.pem);
    CHECK(bundle_in(trust, "NODE_EXTRA_CA_CERTS") == company.pem + run.pem);
    CHECK(std::ranges::find(trust.files, system_bundles(), &TrustFile::replaces)->content == general);
    for (const auto& file : trust.files) CHECK(file.content.find("PRIVATE KEY") == std::string::npos);

    user.variables["SSL_CERT_DIR"] = user.folder / "empty";
    CHECK(bundle_in(command_trust(run.pem, "/inside", user.lookup()), "SSL_CERT_FILE") == company.pem + run.pem);
}

TEST_CASE("the entry for hashed folders has the name that OpenSSL looks for") {
    KnownAuthority run;
    const auto leaf = run.authority.leaf_for(host_named("origin.test"));
    const auto hash = X509_NAME_hash_ex(X509_get_issuer_name(leaf.certificate), nullptr, nullptr, nullptr);
    TrustingUser user;
    user.variables["SSL_CERT_DIR"] = "/etc/ssl/certs";
    const auto trust = command_trust(run.pem, "/inside", user.lookup());
    CHECK(trust.variables.back().second == "/inside:/etc/ssl/certs");
    const auto entry = std::ranges::find(trust.files, fmt::format("{:08x}.0", hash), &TrustFile::name);
    REQUIRE(entry != trust.files.end());
    CHECK(entry->content == run.pem);
}

TEST_CASE("a Java key store is extended only if it is whole and holds nothing but certificates") {
    using namespace std::string_literals;
    const std::vector added = {"one"s, "two"s};
    const auto empty = "\xfe\xed\xfe\xed\0\0\0\2\0\0\0\0"s + std::string(20, 'x');
    auto store = java_store_with(java_store_with(empty, added).value(), added).value();
    CHECK(store[11] == 4);
    CHECK(store.find("postern-3") != std::string::npos);
    for (std::size_t size = 0; size < store.size(); ++size) CHECK_FALSE(java_store_with(store.substr(0, size), added));
    store[15] = 1;  // a private key's entry
    CHECK_FALSE(java_store_with(store, added));
}

}  // namespace postern::certs
