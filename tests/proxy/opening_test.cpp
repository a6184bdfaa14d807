#include "proxy/entry/opening.hpp"

#include <doctest/doctest.h>

namespace postern::proxy {
namespace {

using OpeningKind = Opening::Kind;

std::string with_length(std::size_t width, const std::string& bytes) {
    std::string text;
    while (width-- > 0) text += static_cast<char>(bytes.size() >> (8 * width));
    return text + bytes;
}

std::string name_extension(const std::string& name) {
    return std::string(2, '\0') + with_length(2, with_length(2, '\0' + with_length(2, name)));
}

std::string hello_records(const std::string& extensions, std::size_t record_size = 16384) {
    const std::string body = "\3\3" + std::string(32, 'r') + '\0' + with_length(2, "\x13\x01") +
                             with_length(1, {'\0'}) + with_length(2, extensions);
    const std::string message = '\1' + with_length(3, body);
    std::string records;
    for (std::size_t at = 0; at < message.size(); at += record_size) {
        records += "\x16\3\1" + with_length(2, message.substr(at, record_size));
    }
    return records;
}

}  // namespace

TEST_CASE("the server name is found however the hello is cut into records, and only once all of it has come") {
    for (const std::size_t record_size : {1, 2, 7, 16384}) {
        const auto records =
            hello_records("\x10\x10" + with_length(2, "other") + name_extension("a.test"), record_size);
        for (std::size_t size = 0; size < records.size(); ++size) {
            REQUIRE(classify_opening(records.substr(0, size), 443).kind == OpeningKind::incomplete);
        }
        CHECK(classify_opening(records, 443).server_name == "a.test");
    }
}

TEST_CASE("a hello that an origin might read another name from is broken") {
    const auto kind = [](const std::string& bytes) { return classify_opening(bytes, 443).kind; };
    CHECK(kind(hello_records("")) == OpeningKind::tls);
    CHECK(kind(hello_records(name_extension("a.test") + name_extension("b.test"))) == OpeningKind::broken_tls);
    CHECK(kind(hello_records(name_extension("a.test") + 'x')) == OpeningKind::broken_tls);
    CHECK(kind("\x15\3\3" + with_length(2, "\1\x5a") + hello_records("")) == OpeningKind::broken_tls);
    CHECK(kind(hello_records("\x10\x10" + with_length(2, std::string(60000, 'x')), 16)) == OpeningKind::broken_tls);
}

TEST_CASE("other protocols are told from HTTP and TLS by their first bytes") {
    CHECK(classify_opening("GET / HTTP/1.1\r\n", 8080).kind == OpeningKind::http1);
    CHECK(classify_opening("PRI * HTTP/2.0\r\n", 8080).kind == OpeningKind::http2);
    CHECK(classify_opening("GET key\r\n", 6379).kind == OpeningKind::other);
    CHECK(classify_opening("SSH-2.0-client\r\n", 443).kind == OpeningKind::other);
    CHECK(classify_opening(std::string("\x16\0\0\1", 4), 3306).kind == OpeningKind::other);
}

}  // namespace postern::proxy
