#include <doctest/doctest.h>
#include <fmt/core.h>

#include "base/limits.hpp"
#include "proxy/http1/parser.hpp"
#include "proxy/route/refusal.hpp"

namespace postern::proxy {
namespace {

// What the parser makes of a message that arrives in these pieces, or the status of its refusal.
template <typename MessageHead>
std::string transcript(const std::vector<std::string_view>& pieces) try {
    Http1Parser<MessageHead> parser;
    std::string held;
    std::string seen;
    const auto list = [&](const http::Fields& fields) {
        for (const http::Field field : fields) seen += fmt::format("[{}={}]", field.name, field.value);
    };
    for (const auto piece : pieces) {
        std::string_view input = held += piece;
        for (Parsed parsed{}; (parsed = parser.next(input)) != Parsed::nothing;) {
            if (parsed == Parsed::head) list(parser.head().fields);
            if (parsed == Parsed::data) seen += parser.data();
            if (parsed != Parsed::end) continue;
            list(parser.trailers());
            return seen + ".";
        }
        held = std::string(input);
    }
    return seen;
} catch (const Refusal& refusal) {
    return std::to_string(refusal.status());
}

template <typename MessageHead>
void check_at_every_split(std::string_view message, std::string_view expected) {
    CAPTURE(message);
    std::vector<std::string_view> bytes;
    for (std::size_t at = 0; at < message.size(); ++at) {
        CAPTURE(at);
        REQUIRE(transcript<MessageHead>({message.substr(0, at), message.substr(at)}) == expected);
        bytes.push_back(message.substr(at, 1));
    }
    CHECK(transcript<MessageHead>(bytes) == expected);
}

}  // namespace

TEST_CASE("a message reads the same wherever it is split") {
    const std::string start = "POST / HTTP/1.1\r\nHost: a\r\n";
    check_at_every_split<http::RequestHead>("\r\n" + start + "A: 1\r\nContent-Length: 4\r\n\r\nbody", "[A=1]body.");
    check_at_every_split<http::RequestHead>(start + "Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n", ".");
    check_at_every_split<http::RequestHead>(
        start + "Transfer-Encoding: Chunked\r\n\r\n2;x=\"y\"\r\nbo\r\n02\r\ndy\r\n0\r\nT: 1\r\nHost: b\r\n\r\n",
        "body[T=1].");
    check_at_every_split<http::RequestHead>(start + "A: 1\r\nB: 2\r\nConnection: close, a\r\nKeep-Alive: 5\r\n\r\n",
                                            "[B=2].");
    check_at_every_split<http::ResponseHead>("HTTP/1.1 304 Same\r\nContent-Length: 9\r\nA: 1\r\n\r\n", "[A=1].");
    check_at_every_split<http::ResponseHead>("HTTP/1.0 200 OK\r\n\r\nuntil close", "until close");
}

TEST_CASE("a reply that clients would forgive is mended") {
    check_at_every_split<http::ResponseHead>("HTTP/1.1 200\nA : 1\nB: 2\n 3\nContent-Length: 2\n\nok",
                                             "[A=1][B=2  3]ok.");
    check_at_every_split<http::ResponseHead>(
        "HTTP/1.1 200 OK\r\nContent-Length: 9\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n", "ok.");
}

TEST_CASE("a reply's flawed fields do not cost it its body") {
    const auto check = [](const std::string& fields, std::string_view expected) {
        check_at_every_split<http::ResponseHead>("HTTP/1.1 200 OK\r\n" + fields + "\r\nContent-Length: 2\r\n\r\nok",
                                                 expected);
    };
    check("A B: 1\r\n 2\r\n: 3\r\nno colon\r\nC: 4", "[C=4]ok.");
    check("A: 1\x01x\x7fy\rz\t\xc3\xa9", "[A=1 x y z\t\xc3\xa9]ok.");
    check("Connection: keep-alive; timeout=5\r\nTransfer-Encoding: identity", "ok.");
    check("Transfer-Encoding: gzip", "502");
    check("Transfer-Encoding: chunked, gzip", "502");
}

TEST_CASE("a reply's chunks are read as clients read them") {
    const std::string head = "HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n";
    const auto check = [&](const std::string& rest, std::string_view expected) {
        check_at_every_split<http::ResponseHead>(head + rest, expected);
    };
    check("\r\n2  \r\nbo\r\n02\t\r\ndy\r\n0 \r\n\r\n", "body.");
    check("\r\n2 ; a=b/c \r\nbo\r\n2;\r\n\r\n\r\n00;x\r\n\r\n", "bo\r\n.");
    check("\r\n4\nbody\n0\nA : 1\nContent-Length: 4\n\n", "body[A=1].");
    check("Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n", ".");
    check("\r\n4\r\nbody\r\n0\r\n", "body");
    for (const char* bad :
         {"\r\n1\r\nab\r\n0\r\n\r\n", "\r\n1\r\na0\r\n\r\n", "\r\n1 1\r\na\r\n", "\r\n\r\n\r\n", "\r\n-1\r\n",
          "\r\n1\r\na\r\n\r\n0\r\n\r\n", "\r\n0x1\r\na\r\n0\r\n\r\n", "\r\n10000000000000001\r\na"}) {
        check(bad, "502");
    }
    const std::string endless(limits::head_bytes, ' ');
    CHECK(transcript<http::ResponseHead>({head, "\r\n1", endless}) == "502");
    CHECK(transcript<http::ResponseHead>({head, "\r\n0\r\nA:", endless}) == "502");
}

TEST_CASE("framing that two readers could take differently is refused wherever it is split") {
    const std::string start = "POST / HTTP/1.1\r\nHost: a\r\n";
    for (const char* fields :
         {"Content-Length: 1\r\nTransfer-Encoding: chunked", "Transfer-Encoding: chunked\r\nContent-Length: 1",
          "Content-Length: 1\r\nContent-Length: 2", "Content-Length: +1", "Host: a", "A : 1", "A: 1\rB: 2"}) {
        check_at_every_split<http::RequestHead>(start + fields + "\r\n\r\n", "400");
    }
    check_at_every_split<http::RequestHead>(start + "Transfer-Encoding: gzip\r\nContent-Length: 1\r\n\r\n", "501");
    check_at_every_split<http::RequestHead>(start + "Transfer-Encoding: chunked\r\n\r\n1\r\nab\r\n0\r\n\r\n", "400");
    check_at_every_split<http::ResponseHead>("HTTP/1.0 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n", "502");
}

TEST_CASE("a TLS hello in place of a request is called by its name") {
    std::string_view hello = "\x16\x03\x01\x02";
    CHECK_THROWS_WITH(Http1Parser<http::RequestHead>().next(hello), doctest::Contains("it is TLS"));
}

TEST_CASE("the size limit adds up over reads, and covers chunk lines and trailers") {
    const std::string line = "A: " + std::string(1000, 'a') + "\r\n";
    const std::string letters(1000, 'a');
    const std::string_view chunked = "POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n";
    const auto endless = [](std::vector<std::string_view> pieces, std::string_view filler) {
        pieces.insert(pieces.end(), limits::head_bytes / 1000 + 2, filler);
        return transcript<http::RequestHead>(pieces);
    };
    CHECK(endless({"GET / HTTP/1.1\r\n"}, line) == "431");
    CHECK(endless({"GET /"}, letters) == "431");
    CHECK(endless({chunked, "1;"}, letters) == "431");
    CHECK(endless({chunked, "0\r\n"}, line) == "431");
}

}  // namespace postern::proxy
