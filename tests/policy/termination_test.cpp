#include "policy/termination.hpp"

#include <doctest/doctest.h>

#include "tests/policy/fixtures.hpp"

namespace postern::policy {

TEST_CASE("a database's TLS is passed through although its host has a secret, unless request rules apply") {
    CHECK(terminates_tls({.allowed = true}, true, 8443));
    CHECK_FALSE(terminates_tls({.allowed = true}, false, 443));
    CHECK_FALSE(terminates_tls({.allowed = true}, true, 5432));
    CHECK(terminates_tls({.allowed = true, .per_request = true, .may_be_opaque = false}, false, 5432));
}

TEST_CASE("a command needs the system's authorities if a database's TLS is passed through") {
    CHECK_FALSE(may_tunnel(policy_of({"allow: [a.test]\nsecrets: {K: {hosts: [a.test]}}"})));
    CHECK(may_tunnel(policy_of({"allow: ['a.test:5432']\nsecrets: {K: {hosts: [a.test]}}"})));
}

}  // namespace postern::policy
