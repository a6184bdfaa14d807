#include <doctest/doctest.h>
#include <fmt/core.h>

#include "base/limits.hpp"
#include "proxy/http1/parser.hpp"
#include "proxy/route/refusal.hpp"

namespace postern {
namespace {

// What the parser makes of a message that arrives in these pieces, or the status of its refusal.
template <typename MessageHead>
std::string transcript(const std::vector<std::string_view>& pieces) try {
    Http1Parser<MessageHead> parser;
    std::string held;
    std::string seen;
    const auto list = [&](const Fields& fields) {
        for (const Field field : fields) seen += fmt::format("[{}={}]", field.name, field.value);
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
    check_at_every_split<RequestHead>("\r\n" + start + "A: 1\r\nContent-Length: 4\r\n\r\nbody", "[A=1]body.");
    check_at_every_split<RequestHead>(start + "Transfer-Encoding: chunked\r\n\r\n0\r\n\r\n", ".");
    check_at_every_split<RequestHead>(
        start + "Transfer-Encoding: Chunked\r\n\r\n2;x=\"y\"\r\nbo\r\n02\r\ndy\r\n0\r\nT: 1\r\nHost: b\r\n\r\n",
        "body[T=1].");
    check_at_every_split<RequestHead>(start + "A: 1\r\nB: 2\r\nConnection: close, a\r\nKeep-Alive: 5\r\n\r\n",
                                      "[B=2].");
    check_at_every_split<ResponseHead>("HTTP/1.1 304 Same\r\nContent-Length: 9\r\nA: 1\r\n\r\n", "[A=1].");
    check_at_every_split<ResponseHead>("HTTP/1.0 200 OK\r\n\r\nuntil close", "until close");
}

TEST_CASE("a reply that clients would forgive is mended") {
    check_at_every_split<ResponseHead>("HTTP/1.1 200\nA : 1\nB: 2\n 3\nContent-Length: 2\n\nok", "[A=1][B=2 3]ok.");
    check_at_every_split<ResponseHead>(
        "HTTP/1.1 200 OK\r\nContent-Length: 9\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nok\r\n0\r\n\r\n", "ok.");
}

TEST_CASE("framing that two readers could take differently is refused wherever it is split") {
    const std::string start = "POST / HTTP/1.1\r\nHost: a\r\n";
    for (const char* fields :
         {"Content-Length: 1\r\nTransfer-Encoding: chunked", "Transfer-Encoding: chunked\r\nContent-Length: 1",
          "Content-Length: 1\r\nContent-Length: 2", "Content-Length: +1", "Host: a", "A : 1", "A: 1\rB: 2"}) {
        check_at_every_split<RequestHead>(start + fields + "\r\n\r\n", "400");
    }
    check_at_every_split<RequestHead>(start + "Transfer-Encoding: gzip\r\nContent-Length: 1\r\n\r\n", "501");
    check_at_every_split<RequestHead>(start + "Transfer-Encoding: chunked\r\n\r\n1\r\nab\r\n0\r\n\r\n", "400");
    check_at_every_split<ResponseHead>("HTTP/1.0 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n", "502");
}

TEST_CASE("the size limit adds up over reads, and covers chunk lines and trailers") {
    const std::string line = "A: " + std::string(1000, 'a') + "\r\n";
    const std::string letters(1000, 'a');
    const std::string_view chunked = "POST / HTTP/1.1\r\nHost: a\r\nTransfer-Encoding: chunked\r\n\r\n";
    const auto endless = [](std::vector<std::string_view> pieces, std::string_view filler) {
        pieces.insert(pieces.end(), limits::head_bytes / 1000 + 2, filler);
        return transcript<RequestHead>(pieces);
    };
    CHECK(endless({"GET / HTTP/1.1\r\n"}, line) == "431");
    CHECK(endless({"GET /"}, letters) == "431");
    CHECK(endless({chunked, "1;"}, letters) == "431");
    CHECK(endless({chunked, "0\r\n"}, line) == "431");
}

}  // namespace postern
