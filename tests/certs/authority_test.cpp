#include <fmt/core.h>

#include "base/limits.hpp"
#include "certs/der.hpp"
#include "tests/certs/verifying.hpp"

namespace postern::certs {

using std::chrono::days;

TEST_CASE("leaves verify strictly for every kind of host in scope") {
    const std::string label(63, 'a');
    const auto longest = fmt::format("{0}.{0}.{0}.{1}.wild.test", label, label.substr(12));
    Authority authority;
    const Verifier client(
        authority.certificate(scope_of({"api.test", "*.wild.test", "192.0.2.0/25", "[2001:db8::1]"})));
    for (const std::string name : {"api.test", "a.b.wild.test", "my_app.wild.test", "bücher.wild.test", longest.c_str(),
                                   "192.0.2.127", "2001:db8::1"}) {
        CAPTURE(name);
        CHECK(client.check(authority, name) == X509_V_OK);
    }
    for (const std::string name : {"other.test", "xapi.test", "192.0.2.128", "2001:db8::2"}) {
        CAPTURE(name);
        CHECK(client.check(authority, name) == X509_V_ERR_PERMITTED_VIOLATION);
    }
}

TEST_CASE("a kind of host that the scope does not use is shut") {
    Authority authority;
    const Verifier names(authority.certificate(scope_of({"*"})));
    CHECK(names.check(authority, "any.test") == X509_V_OK);
    CHECK(names.check(authority, "192.0.2.7") == X509_V_ERR_EXCLUDED_VIOLATION);
    CHECK(names.check(authority, "2001:db8::1") == X509_V_ERR_EXCLUDED_VIOLATION);

    const Verifier addresses(authority.certificate(scope_of({"192.0.2.7"})));
    CHECK(addresses.check(authority, "192.0.2.7") == X509_V_OK);
    CHECK(addresses.check(authority, "any.test") == X509_V_ERR_PERMITTED_VIOLATION);
    CHECK(addresses.check(authority, "2001:db8::1") != X509_V_OK);

    const Verifier all(authority.certificate(NameScope::everything()));
    for (const auto* name : {"any.test", "192.0.2.7", "2001:db8::1"}) CHECK(all.check(authority, name) == X509_V_OK);
}

TEST_CASE("authorities are interchangeable exactly when their seeds are equal") {
    Authority replica("seed");
    Authority stranger("other seed");
    const Verifier client(Authority("seed").certificate(scope_of({"api.test"})));
    CHECK(client.check(replica, "api.test") == X509_V_OK);
    CHECK(client.check(stranger, "api.test") == X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY);
}

TEST_CASE("certificates hold with a skewed clock and through a long run") {
    Authority authority;
    const Verifier client(authority.certificate(scope_of({"api.test"})));
    CHECK(client.check(authority, "api.test", days(-6)) == X509_V_OK);
    CHECK(client.check(authority, "api.test", days(400)) == X509_V_ERR_CERT_HAS_EXPIRED);
    const auto host = host_named("api.test");
    for (const int age : {400, 3000, 1}) {
        const auto then = Authority::Clock::now() + days(age);
        CHECK(client.check(authority.leaf_for(host, then), host, then) == X509_V_OK);
    }
}

TEST_CASE("the cache is bounded and keeps the leaves in use") {
    Authority authority;
    const auto copy_of = [&](std::string_view name) {
        return Handle<X509, X509_free>(X509_dup(authority.leaf_for(host_named(name)).certificate));
    };
    const auto busy = copy_of("busy.test");
    const auto idle = copy_of("idle.test");
    for (std::size_t index = 0; index < limits::cached_leaves; ++index) {
        authority.leaf_for(host_named(fmt::format("host{}.test", index)));
        authority.leaf_for(host_named("busy.test"));
    }
    CHECK(X509_cmp(busy.get(), copy_of("busy.test").get()) == 0);
    CHECK(X509_cmp(idle.get(), copy_of("idle.test").get()) != 0);
}

TEST_CASE("DER values are read up to the first that is damaged") {
    const auto bytes = "\x04\x01x\xa0\x81\x80" + std::string(128, 'y') +
                       "\x30\x05"
                       "cut";
    const auto values = der::values_in(bytes);
    REQUIRE(values.size() == 2);
    CHECK(values[0].whole == "\x04\x01x");
    CHECK(values[1].is_context_specific);
    CHECK(values[1].content == std::string(128, 'y'));
}

}  // namespace postern::certs
