#include "policy/host.hpp"

#include <doctest/doctest.h>

#include "policy/address_guard.hpp"
#include "tests/policy/fixtures.hpp"

namespace postern::policy {

using namespace std::string_literals;

TEST_CASE("every spelling of a host comes to one") {
    for (const auto& [spelling, canonical] :
         std::initializer_list<std::pair<std::string, std::string>>{{"API.Example.COM.", "api.example.com"},
                                                                    {"BÜCHER.test", "xn--bcher-kva.test"},
                                                                    {"bu\u0308cher.test。", "xn--bcher-kva.test"},
                                                                    {"XN--BCHER-KVA.test", "xn--bcher-kva.test"},
                                                                    {"faß.test", "xn--fa-hia.test"},
                                                                    {"ｅｘａｍｐｌｅ．com", "example.com"},
                                                                    {"_dmarc.a-b.test", "_dmarc.a-b.test"},
                                                                    {"1password.cafe", "1password.cafe"},
                                                                    {"127.1", "127.0.0.1"},
                                                                    {"2130706433", "127.0.0.1"},
                                                                    {"0X7F.0.0.1.", "127.0.0.1"},
                                                                    {"0177.0.0.01", "127.0.0.1"},
                                                                    {"１２７.０.０.１", "127.0.0.1"},
                                                                    {"[::FFFF:7f00:1]", "127.0.0.1"},
                                                                    {"[2001:DB8:0::1]", "2001:db8::1"}}) {
        CAPTURE(spelling);
        CHECK(Host::parse(spelling).value().text() == canonical);
    }
}

TEST_CASE("what is not a host is refused") {
    for (const auto& text : std::initializer_list<std::string>{
             "",          ".",         "a..b",      ".a",         "a..",
             "a b",       "a/b",       "a@b",       "a#.b",       "a%00.b",
             "a\0.b"s,    "ü\0.b"s,    "\xff.test", "*.a.b",      "a／b.test",
             "1.2.3.4.5", "256.1.1.1", "08.1.1.1",  "a.1",        "a.0x1",
             "1.2.3.4 x", "[1.2.3.4]", "[::1",      "fe80::1%lo", std::string(64, 'a') + ".test"}) {
        CAPTURE(text);
        CHECK_FALSE(Host::parse(text));
    }
    std::string name = "a";
    while (name.size() < 253) name += ".a";
    CHECK(Host::parse(name + '.'));
    CHECK_FALSE(Host::parse('a' + name));
}

TEST_CASE("a destination has a port from 1 to 65535") {
    CHECK(to("[::1]:65535").text() == "[::1]:65535");
    CHECK(to("[::1]").text() == "[::1]:443");
    CHECK_FALSE(Destination::parse("a.test"));
    for (const auto* text :
         {"a.test:0", "a.test:65979", "a.test:+1", "a.test:1 ", "a.test:1:2", "::1", "[::1]x:1", ":1"}) {
        CAPTURE(text);
        CHECK_FALSE(Destination::parse(text, 443));
    }
}

TEST_CASE("addresses that are not public are known in every form") {
    for (const auto* text : {"0.0.0.0",
                             "10.1.2.3",
                             "100.127.255.255",
                             "127.0.0.1",
                             "169.254.1.1",
                             "172.31.0.1",
                             "192.0.2.1",
                             "192.168.0.1",
                             "198.19.0.1",
                             "224.0.0.1",
                             "255.255.255.255",
                             "::",
                             "::1",
                             "::8.8.8.8",
                             "::ffff:10.0.0.1",
                             "64:ff9b::10.0.0.1",
                             "64:ff9b::",
                             "64:ff9b:1::8.8.8.8",
                             "2002:7f00:1::",
                             "2001::1",
                             "2001:db8::1",
                             "fc00::1",
                             "fe80::1",
                             "fec0::1",
                             "ff02::1"}) {
        CAPTURE(text);
        CHECK_FALSE(is_global(ip(text)));
    }
    for (const auto* text : {"8.8.8.8", "100.128.0.0", "172.32.0.0", "192.175.48.1", "223.255.255.255", "2606:4700::1",
                             "64:ff9b::8.8.8.8", "2002:808:808::1"}) {
        CAPTURE(text);
        CHECK(is_global(ip(text)));
    }
}

TEST_CASE("metadata addresses are known in every form") {
    for (const auto* text : {"169.254.169.254", "0xa9fea9fe", "::ffff:a9fe:a9fe", "::a9fe:a9fe", "64:ff9b::a9fe:a9fe",
                             "2002:a9fe:a9fe::", "fd00:ec2::254", "168.63.129.16", "100.100.100.200"}) {
        CAPTURE(text);
        CHECK(is_cloud_metadata(ip(text)));
    }
    CHECK_FALSE(is_cloud_metadata(ip("169.254.169.253")));
}

}  // namespace postern::policy
