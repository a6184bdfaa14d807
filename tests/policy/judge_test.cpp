#include <doctest/doctest.h>

#include "tests/policy/fixtures.hpp"

namespace postern::policy {

TEST_CASE("an empty policy allows nothing, and says what would") {
    const auto judge = make_judge({});
    const auto verdict = judge->judge_connection(to("a.test"));
    CHECK(outcome(verdict) == "not-allowed");
    CHECK(verdict.fix == "--allow a.test");
    CHECK(verdict.approvable);
    CHECK(judge->judge_connection(to("[2001:db8::1]:22")).fix == "--allow '[2001:db8::1]:22'");
    CHECK_FALSE(judge->judge_request(to("a.test"), "GET", "/").allowed);
}

TEST_CASE("deny beats allow, on every port") {
    const auto judge = judge_of("allow: ['*', 'b.test:*']\ndeny: [B.test]");
    const auto verdict = judge->judge_connection(to("b.test:22"));
    CHECK(outcome(verdict) == "denied");
    CHECK(verdict.foreseen);
    CHECK_FALSE(verdict.approvable);
    CHECK(verdict.source.text == "1.yaml:2");
    CHECK(judge->judge_connection(to("c.test:80")).allowed);
    CHECK_FALSE(judge->judge_connection(to("c.test:22")).allowed);
    CHECK_FALSE(judge->judge_connection(to("8.8.8.8")).allowed);
}

TEST_CASE("a name may not resolve to a private, own or denied address") {
    const auto judge = judge_of("allow: [a.test, 10.0.0.0/8]\nallow_private: [10.20.0.0/16]\ndeny: [9.9.9.0/24]");
    const std::array own{ip("8.8.4.4")};
    const auto resolving_to = [&](const char* address) {
        return outcome(judge->judge_address(to("a.test"), ip(address), own));
    };
    CHECK(resolving_to("8.8.8.8") == "allowed");
    CHECK(resolving_to("10.20.0.1") == "allowed");
    CHECK(resolving_to("10.21.0.1") == "private-address");
    CHECK(resolving_to("8.8.4.4") == "private-address");
    CHECK(resolving_to("64:ff9b::8.8.4.4") == "private-address");
    CHECK(resolving_to("9.9.9.9") == "denied");
    CHECK(resolving_to("64:ff9b::9.9.9.9") == "denied");
    CHECK(judge->judge_address(to("10.21.0.1"), ip("10.21.0.1"), own).allowed);
}

TEST_CASE("only a rule with the exact address lifts the deny of metadata") {
    const auto metadata = to("169.254.169.254:80");
    const auto wide = judge_of("allow: [a.test, 169.254.0.0/16, '::/0']\nallow_private: [0.0.0.0/0]");
    for (const auto& verdict : {wide->judge_connection(metadata), wide->judge_connection(to("[64:ff9b::a9fe:a9fe]")),
                                wide->judge_address(to("a.test"), *metadata.host.address(), {})}) {
        CHECK(outcome(verdict) == "denied");
        CHECK_FALSE(verdict.foreseen);
        CHECK_FALSE(verdict.approvable);
    }
    const auto exact = judge_of("allow: [169.254.0.0/16, GET 169.254.169.254/latest/id]");
    CHECK(exact->judge_connection(metadata).per_request);
    CHECK(exact->judge_address(metadata, *metadata.host.address(), {}).allowed);
    CHECK(exact->judge_request(metadata, "GET", "/latest/id").allowed);
    CHECK_FALSE(exact->judge_request(metadata, "GET", "/latest/keys").allowed);
}

TEST_CASE("a path is allowed only under every reading") {
    const auto judge = judge_of("allow: [GET a.test/docs/**, GET a.test/files/*.tgz, PUT a.test]");
    const auto get = [&](const char* target) { return outcome(judge->judge_request(to("a.test"), "GET", target)); };
    CHECK_FALSE(judge->judge_connection(to("a.test")).may_be_opaque);
    for (const auto* target : {"/docs", "/%64ocs//a?x=/../", "/docs/@scope%2Fname", "/docs/100%25", "/files/a.tgz"}) {
        CAPTURE(target);
        CHECK(get(target) == "allowed");
    }
    for (const auto* target : {"/docsx", "/DOCS/a", "/docs%2fa", "/files/a%2fb.tgz", "/files/key;.tgz"}) {
        CAPTURE(target);
        CHECK(get(target) == "not-allowed");
    }
    for (const auto* target :
         {"/docs/../x", "/docs/%2e%2E/x", "/docs/..;/x", "/docs/..%2fx", "/docs/..%5cx", "/docs/%252e%252e/x",
          "/docs/%c0%ae%c0%ae/x", "/docs/%00", "/docs/%zz", "//docs/a", "/x#/docs", "*"}) {
        CAPTURE(target);
        CHECK(get(target) == "malformed");
    }
    CHECK(judge->judge_request(to("a.test"), "PUT", "/a/../b").allowed);

    const auto post = judge->judge_request(to("a.test"), "POST", "/docs/a?key=1");
    CHECK(post.fix == "--allow 'POST a.test/docs/a'");
    CHECK_FALSE(post.approvable);
}

TEST_CASE("a rule may itself have an escaped slash or a parameter") {
    const auto judge = judge_of("allow: [a.test/projects/team%2Fapp/**, a.test/x;v=1, b.test]\ndeny: [b.test/@s%2fn]");
    const auto get = [&](const char* host, const char* target) {
        return judge->judge_request(to(host), "GET", target);
    };
    CHECK(get("a.test", "/projects/team%2fapp/files/a%2Fb").allowed);
    CHECK(get("a.test", "/x;v=1").allowed);
    for (const auto* target : {"/projects/team/app/x", "/projects/team%2fother", "/x", "/x;v=2"}) {
        CAPTURE(target);
        CHECK(outcome(get("a.test", target)) == "not-allowed");
    }
    CHECK(outcome(get("b.test", "/@s%2Fn")) == "denied");
    CHECK(outcome(get("b.test", "/@s/n/-/n.tgz")) == "denied");
    CHECK(get("a.test", "/@s%2fn").fix == "--allow 'GET a.test/@s%2fn'");
}

TEST_CASE("a path is denied under any reading") {
    const auto judge = judge_of("allow: [a.test]\ndeny: [a.test/Admin/**, DELETE a.test]");
    CHECK(judge->judge_connection(to("a.test")).per_request);
    for (const auto* target :
         {"/admin", "/ADMIN/x", "/admin;v=1/x", "/admin%2fx", "/%61dmin", "//admin", "/x/../admin"}) {
        CAPTURE(target);
        CHECK_FALSE(judge->judge_request(to("a.test"), "GET", target).allowed);
    }
    CHECK(judge->judge_request(to("a.test"), "GET", "/administer").allowed);
    CHECK(outcome(judge->judge_request(to("a.test"), "delete", "/")) == "denied");
}

TEST_CASE("inspecting judges every request, and still lets other protocols use other ports") {
    const auto policy = policy_of({"allow: ['a.test:*']\ninspect: true"});
    const auto judge = make_judge(policy);
    CHECK(judge->judge_connection(to("a.test")).per_request);
    CHECK_FALSE(judge->judge_connection(to("a.test")).may_be_opaque);
    CHECK(judge->judge_connection(to("a.test:22")).may_be_opaque);
    CHECK(judge->judge_request(to("b.test"), "GET", "/").approvable);
    CHECK(terminated_hosts(policy).any);
}

TEST_CASE("learning lets through only what is public, unlisted, not denied and within the locks") {
    auto policy =
        policy_of({"allow: [GET listed.a.test]\ndeny: [bad.a.test]\nlock: {allow_within: ['*.a.test:*', 0.0.0.0/0]}"});
    policy.learn.value = true;
    const auto judge = make_judge(policy);
    CHECK(judge->judge_connection(to("new.a.test:22")).learned);
    CHECK(judge->judge_connection(to("8.8.8.8")).learned);
    for (const auto* host : {"bad.a.test", "b.test", "10.0.0.1", "168.63.129.16"}) {
        CAPTURE(host);
        CHECK_FALSE(judge->judge_connection(to(host)).allowed);
    }
    CHECK_FALSE(judge->judge_connection(to("b.test")).approvable);
    CHECK_FALSE(judge->judge_request(to("listed.a.test"), "PUT", "/").allowed);
    CHECK_FALSE(judge->judge_address(to("8.8.8.8"), ip("8.8.8.8"), std::array{ip("8.8.8.8")}).allowed);
}

TEST_CASE("a grant and the policy must both allow") {
    const auto judge = narrow_judge(judge_of("allow: ['*.a.test']"), {Rule::parse("GET x.a.test", Purpose::allow, {}),
                                                                      Rule::parse("b.test", Purpose::allow, {})});
    CHECK(judge->judge_connection(to("x.a.test")).per_request);
    CHECK(judge->judge_request(to("x.a.test"), "GET", "/").allowed);
    CHECK_FALSE(judge->judge_request(to("x.a.test"), "PUT", "/").allowed);
    CHECK(judge->judge_connection(to("y.a.test")).fix == "postern grant --allow y.a.test");
    CHECK(judge->judge_connection(to("b.test")).fix == "postern serve --allow b.test");
    CHECK(judge->judge_connection(to("c.test")).fix ==
          "postern serve --allow c.test, and postern grant --allow c.test");
}

TEST_CASE("TLS is terminated for hosts with a secret or a path rule, and no others") {
    CHECK(terminated_hosts(policy_of({"allow: [a.test]"})).none());
    const auto hosts = terminated_hosts(policy_of(
        {"allow: [a.test, GET b.test, PUT b.test:22]\ndeny: [c.test/x]\nsecrets: {K: {hosts: ['*.d.test']}}"}));
    std::string names;
    for (const auto& host : hosts.hosts) names += host.text(Purpose::secret) + ' ';
    CHECK(names == "b.test c.test *.d.test ");
}

}  // namespace postern::policy
