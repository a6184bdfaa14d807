#include "policy/rule.hpp"

#include <doctest/doctest.h>

#include <algorithm>
#include <random>

#include "policy/request_path.hpp"
#include "policy/rule_index.hpp"
#include "tests/policy/fixtures.hpp"

namespace postern::policy {
namespace {

Rule allow_rule(std::string_view text) {
    return Rule::parse(text, Purpose::allow, {});
}

}  // namespace

TEST_CASE("rules as people type them come to one spelling") {
    for (const auto& [typed, canonical] : std::initializer_list<std::pair<std::string, std::string>>{
             {" API.Example.com. ", "api.example.com"},
             {"HTTPS://example.com/", "example.com:443"},
             {"http://example.com:8080", "example.com:8080"},
             {"*.Bücher.test:*", "*.xn--bcher-kva.test:*"},
             {"*.github.io", "*.github.io"},
             {"Results-*.a.test", "results-*.a.test"},
             {"*.Internal", "*.internal"},
             {"https://example.com/#/home", "example.com:443"},
             {"git+https://example.com/", "example.com:443"},
             {"example.com/a%2Fb/%7bc}", "example.com/a%2fb/%7bc}"},
             {"head, get  example.com/%64ocs//**", "GET,HEAD example.com/docs/**"},
             {"example.com/a@b/c:d", "example.com/a@b/c:d"},
             {"192.0.2.0/24:5432", "192.0.2.0/24:5432"},
             {"GET 192.0.2.7/docs", "GET 192.0.2.7/docs"},
             {"192.0.2.7/32/1", "192.0.2.7/32/1"},
             {"10.0.0.0:80/%38", "10.0.0.0:80/%38"},
             {"2001:DB8::/32", "[2001:db8::/32]"},
             {"[2001:db8::/32]:22", "[2001:db8::/32]:22"},
             {"::ffff:192.0.2.0/120", "192.0.2.0/24"},
             {"https://[2001:db8::1]/a", "[2001:db8::1]:443/a"}}) {
        CAPTURE(typed);
        CHECK(allow_rule(typed).text == canonical);
        CHECK(allow_rule(canonical).text == canonical);
    }
}

TEST_CASE("a deny rule covers what it plainly means") {
    for (const auto& [typed, canonical] :
         std::initializer_list<std::pair<std::string, std::string>>{{"https://a.test/", "a.test"},
                                                                    {"http://a.test", "a.test"},
                                                                    {"https://a.test:8443/", "a.test:8443"},
                                                                    {"https://a.test/Admin/", "a.test/admin/**"},
                                                                    {"a.test/admin", "a.test/admin/**"},
                                                                    {"a.test/*/x/", "a.test/*/x/**"},
                                                                    {"a.test/x/**/", "a.test/x/**"},
                                                                    {"a.test/*.zip", "a.test/*.zip"},
                                                                    {"POST a.test/x", "POST a.test/x"},
                                                                    {"POST a.test/x/", "POST a.test/x/**"}}) {
        CAPTURE(typed);
        CHECK(Rule::parse(typed, Purpose::deny, {}).text == canonical);
        CHECK(Rule::parse(canonical, Purpose::deny, {}).text == canonical);
    }
    CHECK(allow_rule("a.test/docs/").text == "a.test/docs/**");
    CHECK(allow_rule("a.test/docs").text == "a.test/docs");
}

TEST_CASE("a bad rule is refused with its cause") {
    for (const auto& [typed, cause] : std::initializer_list<std::pair<const char*, const char*>>{
             {"*.com", "too wide"},
             {"*.co.uk", "too wide"},
             {"api.*.test", "too wide"},
             {"example*.com", "too wide"},
             {"api.example.*", "wildcard"},
             {"*.api-*.a.test", "wildcard"},
             {"bü*.a.test", "wildcard"},
             {".example.com", "write *.example.com"},
             {"a.test,b.test", "a rule of its own"},
             {"a.test b.test", "not an HTTP method"},
             {"GET", "without a host"},
             {"a.test:0", "port"},
             {"ftp://a.test", "HOST:PORT"},
             {"ssh://git@a.test/org/repo", "write a.test:22"},
             {"git@a.test:org/repo.git", "write a.test:22"},
             {"postgres://me:hunter2@a.test/app", "write a.test:5432"},
             {"tcp://a.test:9000", "write a.test:9000"},
             {"CONNECT a.test:443", "leave out CONNECT"},
             {"192.168.1.*", "192.168.1.0/24"},
             {"a.test\u200e", "invisible"},
             {"a.test/repos/{owner}", "write *"},
             {"https://a.test?x=1", "before the ?"},
             {"https://me:hunter2@a.test/", "'https://...@a.test/'"},
             {"8080", "0.0.31.144"},
             {"10.0.0.010", "10.0.0.8"},
             {"10.0.0.1/8", "10.0.0.0/8"},
             {"[fd00::]/8", "straight after the address"},
             {"10.0.0.0:22/8", "straight after the address"},
             {"10.0.0.0/33", "prefix length"},
             {"a.test/x?y=1", "query"},
             {"a.test/a/../b", "dot segment"},
             {"a.test/a**", "whole segment"},
             {"", "no host"}}) {
        CAPTURE(typed);
        CHECK_THROWS_WITH(allow_rule(typed), doctest::Contains(cause));
    }
    CHECK(Rule::parse("*.com", Purpose::deny, {}).text == "*.com");
}

TEST_CASE("one star stays within a segment, and two stand for any number") {
    const auto matches = [](const char* pattern, const char* path) {
        return PathPattern::parse(pattern).matches(path_readings(path).at(0));
    };
    CHECK(matches("/a/*", "/a/b?c/d"));
    CHECK_FALSE(matches("/a/*", "/a/b/c"));
    CHECK_FALSE(matches("/a/*", "/a/"));
    CHECK(matches("/a/**", "/a"));
    CHECK_FALSE(matches("/a/**", "/ab"));
    CHECK(matches("/**/x/*.tgz", "/x/y/x/z.tgz"));
    CHECK_FALSE(matches("/**/x/*.tgz", "/x/y/z.tgz"));
}

TEST_CASE("a rule covers only what is no wider") {
    const auto covers = [](const char* outer, const char* inner) {
        return RuleIndex({allow_rule(outer)}).covers(allow_rule(inner));
    };
    CHECK(covers("*.a.test", "*.b.a.test"));
    CHECK(covers("*.a.test:*", "*.a.test:*"));
    CHECK(covers("*", "*"));
    CHECK(covers("*.a.test", "x-*.a.test"));
    CHECK(covers("x-*.a.test", "x-1.a.test"));
    CHECK(covers("x*.a.test", "x-*-y.a.test"));
    CHECK(covers("s3.*.a.test", "s3.eu-*.a.test"));
    CHECK_FALSE(covers("x-*.a.test", "x*.a.test"));
    CHECK_FALSE(covers("x-*.a.test", "x-1.b.a.test"));
    CHECK_FALSE(covers("x-*.a.test", "b.x-1.a.test"));
    CHECK_FALSE(covers("x-*.a.test", "*.x-1.a.test"));
    CHECK_FALSE(covers("**.a.test", "*.a.test"));
    CHECK(covers("10.0.0.0/8", "10.1.0.0/16:443"));
    CHECK(covers("GET,HEAD a.test/x/**", "GET a.test/x/*/y"));
    CHECK_FALSE(covers("*.a.test", "a.test"));
    CHECK_FALSE(covers("*.a.test", "*"));
    CHECK_FALSE(covers("a.test", "a.test:*"));
    CHECK_FALSE(covers("a.test:443", "a.test"));
    CHECK_FALSE(covers("*", "10.0.0.1"));
    CHECK_FALSE(covers("10.0.0.0/16", "10.0.0.0/8"));
    CHECK_FALSE(covers("GET a.test", "a.test"));
    CHECK_FALSE(covers("a.test/x/*", "a.test/x/**"));
    CHECK_FALSE(covers("a.test/x/*", "a.test/x/y%2fz"));
    CHECK(covers("a.test/x%2fy/**", "a.test/x%2fy/z"));
    CHECK(RuleIndex({allow_rule("a.test:80"), allow_rule("a.test:443")}).covers(allow_rule("a.test")));
}

TEST_CASE("the index finds what trying each rule in turn finds") {
    std::mt19937 random(7);
    const auto pick = [&](std::initializer_list<const char*> choices) {
        return std::string(choices.begin()[random() % choices.size()]);
    };
    for (int round = 0; round < 300; ++round) {
        std::vector<Rule> rules;
        while (rules.size() < 6) {
            rules.push_back(allow_rule(pick({"", "", "GET ", "GET,PUT "}) +
                                       pick({"a.test", "*.a.test", "b.a.test", "*.b.a.test", "*", "10.0.0.0/8",
                                             "10.1.0.0/16", "10.1.2.3/32", "[::/0]"}) +
                                       pick({"", ":443", ":22", ":*"}) +
                                       pick({"", "", "/x", "/x/*", "/x/**", "/**/y"})));
        }
        const RuleIndex index(rules);
        for (int request = 0; request < 20; ++request) {
            const auto destination =
                to(pick({"a.test", "b.a.test", "c.b.a.test", "ba.test", "10.1.2.3", "10.2.0.1", "[::2]"}) +
                   pick({":80", ":443", ":22"}));
            const auto method = pick({"GET", "PUT", "POST"});
            const auto path = path_readings(pick({"/", "/x", "/x/y", "/x/z/y", "/y"})).at(0);
            const bool expected = std::ranges::any_of(rules, [&](const Rule& rule) {
                return rule.hosts.matches(destination) && (!rule.path || rule.path->matches(path)) &&
                       (rule.methods.empty() || std::ranges::count(rule.methods, method) > 0);
            });
            REQUIRE((index.find(destination).whole || index.find_request(destination, method, &path)) == expected);
        }
    }
}

}  // namespace postern::policy
