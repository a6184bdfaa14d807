#include "proxy/route/routing.hpp"

#include <doctest/doctest.h>

#include "base/error.hpp"

namespace postern::proxy {

TEST_CASE("a proxy URL gives its address and its decoded login") {
    const auto parent = ParentProxy::parse("https://me:p%40ss@Proxy.test/");
    CHECK(parent.address.text() == "proxy.test:443");
    CHECK(parent.tls);
    CHECK(parent.login == "me:p@ss");
    CHECK(ParentProxy::parse("[2001:db8::1]:3128").address.text() == "[2001:db8::1]:3128");
    CHECK_THROWS_AS(ParentProxy::parse("socks4://proxy.test"), Error);
    CHECK_THROWS_AS(ParentProxy::parse("http://"), Error);
}

TEST_CASE("NO_PROXY covers names, what is below them, ports, addresses and ranges") {
    const Routing routing{.direct = " .Corp.test,*.lab.test,, git.test:22 192.0.2.0/24,2001:db8::1,bad/entry"};
    const auto is_direct = [&](std::string_view authority) {
        return routing.is_direct(*policy::Destination::parse(authority, 443));
    };
    for (const auto* covered :
         {"corp.test", "a.b.corp.test:80", "x.lab.test", "git.test:22", "192.0.2.9", "[2001:db8::1]"}) {
        CHECK_MESSAGE(is_direct(covered), covered);
    }
    for (const auto* other : {"notcorp.test", "corp.test.evil.test", "git.test", "192.0.3.9"}) {
        CHECK_MESSAGE(!is_direct(other), other);
    }
}

}  // namespace postern::proxy
