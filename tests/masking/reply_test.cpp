#include <fmt/core.h>

#include <utility>

#include "base/error.hpp"
#include "proxy/masking/reply/coding.hpp"
#include "tests/masking/compressors.hpp"
#include "tests/masking/support.hpp"

namespace postern::testing {
namespace {

std::string frame(int first_byte, const std::string& payload) {
    std::string bytes(1, static_cast<char>(first_byte));
    if (payload.size() > 125) bytes += payload.size() > 0xffff ? '\x7f' : '\x7e';
    masking::append_big_endian(bytes, payload.size(), payload.size() > 0xffff ? 8 : 1 + (payload.size() > 125));
    return bytes + payload;
}

// "OPCODE:PAYLOAD" for each whole message, as a client would get them. Payloads are under 126 bytes.
std::vector<std::string> messages_in(std::string_view frames) {
    std::vector<std::string> messages;
    std::string unfinished;
    for (; !frames.empty(); frames.remove_prefix(2 + frames[1])) {
        std::string control;
        std::string& message = (frames[0] & 8) != 0 ? control : unfinished;
        REQUIRE(message.empty() == ((frames[0] & 15) != 0));
        if (message.empty()) message = fmt::format("{}:", frames[0] & 15);
        message += frames.substr(2, frames[1]);
        if ((frames[0] & 0x80) != 0) messages.push_back(std::exchange(message, ""));
    }
    return messages;
}

std::unique_ptr<http::BodyFilter> after_upgrade(masking::Vault& vault, const std::string& protocol = "websocket",
                                                const FieldList& fields = {}) {
    http::ResponseHead head = reply_with(fields, {}, 101);
    head.upgrade = protocol;
    return exchange_with(vault).mask_reply(head);
}

std::string grpc_message(int flags, const std::string& payload) {
    std::string bytes(1, static_cast<char>(flags));
    masking::append_big_endian(bytes, payload.size(), 4);
    return bytes + payload;
}

std::unique_ptr<http::BodyFilter> grpc_filter(masking::Vault& vault, const std::string& coding) {
    http::ResponseHead head = reply_with({{"content-type", "application/grpc+proto"}, {"grpc-encoding", coding}});
    return exchange_with(vault).mask_reply(head);
}

// "STATUS CONTENT-RANGE BODY", from an origin that serves ranges of `content`.
std::string get_range(masking::Vault& vault, const std::string& content, const std::string& range) {
    masking::ExchangeMask mask = exchange_with(vault);
    http::RequestHead request = request_with({{"X-Api-Key", placeholder_in(vault)}, {"Range", range}});
    mask.swap_request(request);
    if (!request.fields.find("range")) return "whole";

    const std::string asked = field_of(request, "range").substr(6);
    const std::string tail = asked.substr(asked.find('-') + 1);
    const std::size_t number = tail.empty() ? content.size() : std::stoul(tail);
    const bool is_suffix = asked[0] == '-';
    const std::size_t first = is_suffix ? content.size() - std::min(content.size(), number) : std::stoul(asked);
    const std::string body = content.substr(first, is_suffix ? content.size() : number + 1 - first);
    const auto sent = fmt::format("bytes {}-{}/{}", first, first + body.size() - 1, content.size());
    http::ResponseHead head = reply_with({{"Content-Range", sent}}, body.size(), 206);
    const std::string output = filtered(*mask.mask_reply(head), body, 0, 37);
    CHECK(head.content_length == output.size());
    return fmt::format("{} {} {}", head.status, field_of(head, "content-range"), output);
}

}  // namespace

TEST_CASE("a reply's reason, fields and trailers are masked, and its length is kept") {
    masking::Vault vault = vault_of({token});
    const std::string key = placeholder_in(vault);
    http::ResponseHead head = reply_with({{"Location", "/?k=" + token}, {"X-" + token, "1"}}, 100);
    head.reason = "Bad " + token;
    masking::ExchangeMask mask = exchange_with(vault);
    CHECK(filtered(*mask.mask_reply(head), token) == key);
    CHECK(head.fields.text() == "Location/?k=" + key + "X-" + key + "1");
    CHECK(head.reason == "Bad " + key);
    CHECK(head.content_length == 100);

    http::Fields trailers;
    trailers.add("grpc-message", token);
    mask.mask_trailers(trailers);
    CHECK(trailers.find("grpc-message") == key);
}

TEST_CASE("a bound host's replies lose every secret, and other hosts' are not looked at") {
    masking::Vault vault(std::make_shared<masking::Keyring>(std::vector{secret_of(spec_for("A", "a.test"), password),
                                                                        secret_of(spec_for("B", "b.test"), token),
                                                                        secret_of(spec_for("SAME", "a.test"), token)}));
    http::ResponseHead head = reply_with({});
    CHECK(filtered(*exchange_with(vault, "b.test:443").mask_reply(head), password + token) ==
          placeholder_in(vault) + placeholder_in(vault, 1));
    CHECK(filtered(*exchange_with(vault, "a.test:443").mask_reply(head), token) == placeholder_in(vault, 2));
    CHECK_FALSE(exchange_with(vault, "c.test:443").mask_reply(head));
}

TEST_CASE("every range of a body is that range of the masked body") {
    masking::Vault vault = vault_of({token});
    const std::string content = std::string(700, '.') + token + std::string(700, ',');
    const std::string masked = vault.mask(content);
    const auto part = [&](std::size_t first, std::size_t last) {
        return fmt::format("206 bytes {}-{}/{} {}", first, last, content.size(),
                           masked.substr(first, last + 1 - first));
    };
    for (std::size_t at = 690; at < 760; ++at) {
        REQUIRE(get_range(vault, content, fmt::format("bytes={0}-{0}", at)) == part(at, at));
        REQUIRE(get_range(vault, content, fmt::format("bytes=0-{}", at)) == part(0, at));
        REQUIRE(get_range(vault, content, fmt::format("bytes={}-", at)) == part(at, content.size() - 1));
        REQUIRE(get_range(vault, content, fmt::format("bytes=-{}", at)) ==
                part(content.size() - at, content.size() - 1));
    }
    CHECK(get_range(vault, content, "bytes=5-99999") == part(5, content.size() - 1));
    CHECK(get_range(vault, content, fmt::format("bytes={}-", content.size())) ==
          fmt::format("416 bytes */{} ", content.size()));
    CHECK(get_range(vault, content, "bytes=700-710,711-760") == "whole");
    CHECK(get_range(vault, content, "bytes = 700-710") == "whole");
}

TEST_CASE("a part of a body that was asked for in some other way is refused") {
    masking::Vault vault = vault_of({token});
    masking::ExchangeMask mask = exchange_with(vault);
    http::RequestHead request = request_with({{"X-Api-Key", placeholder_in(vault)}, {"Range", "items=0-9"}});
    mask.swap_request(request);
    CHECK(field_of(request, "range") == "items=0-9");
    http::ResponseHead items = reply_with({{"Content-Range", "items 0-9/50"}}, 10, 206);
    CHECK(mask.mask_reply(items));
    http::ResponseHead bytes = reply_with({{"Content-Range", "bytes 0-9/50"}}, 10, 206);
    CHECK_THROWS_AS(mask.mask_reply(bytes), Error);
}

TEST_CASE("WebSocket frames without a value pass byte for byte, and with one keep their size") {
    masking::Vault vault = vault_of({token});
    const auto frames = [](const std::string& key) {
        return frame(0x81, "") + frame(0x81, "ends in s") + frame(0x82, std::string(300, '.') + key) +
               frame(0x89, key) + frame(0x82, key + std::string(70000, '.')) + frame(0x88, "\x03\xe8" + key);
    };
    for (const std::size_t size : {1, 7, 100000}) {
        CHECK((filtered(*after_upgrade(vault), frames(token), 0, size) == frames(placeholder_in(vault))));
    }
    const std::string fragments = frame(0x01, "one,") + frame(0x00, "") + frame(0x80, "two");
    CHECK(fed(*after_upgrade(vault), fragments) == fragments);
}

TEST_CASE("a value is masked across WebSocket fragments, and a ping between them is not delayed") {
    masking::Vault vault = vault_of({token});
    const std::vector<std::string> expected{"9:ping", "1:" + placeholder_in(vault) + "!!!"};
    const std::string text = token + "!!!";
    for (std::size_t cut = 0; cut <= token.size(); ++cut) {
        const std::string start = frame(0x01, token.substr(0, cut)) + frame(0x89, "ping");
        const std::string all = start + frame(0x00, text.substr(cut, 3)) + frame(0x80, text.substr(cut + 3));
        CHECK(messages_in(fed(*after_upgrade(vault), start)) == std::vector<std::string>{"9:ping"});
        for (const std::size_t size : {1, 5, 1000})
            REQUIRE(messages_in(filtered(*after_upgrade(vault), all, 0, size)) == expected);
    }
}

TEST_CASE("an upgraded connection that cannot be masked is refused") {
    masking::Vault vault = vault_of({token});
    CHECK_THROWS_AS(after_upgrade(vault, "h2c"), Error);
    CHECK_THROWS_AS(after_upgrade(vault, "websocket", {{"Sec-WebSocket-Extensions", "permessage-deflate"}}), Error);
    CHECK_THROWS_AS(fed(*after_upgrade(vault), frame(0xc1, "compressed")), Error);
    CHECK_THROWS_AS(fed(*after_upgrade(vault), "\x81\x81mask!"), Error);
    CHECK_THROWS_AS(fed(*after_upgrade(vault), frame(0x89, std::string(126, '.'))), Error);
}

TEST_CASE("a gRPC message is masked, and nothing of it waits for the next") {
    masking::Vault vault = vault_of({token});
    const auto messages = [](const std::string& key) {
        return grpc_message(0, key) + grpc_message(0, "") + grpc_message(0, "task");
    };
    for (std::size_t split = 0; split < messages(token).size(); ++split) {
        const auto filter = grpc_filter(vault, "identity");
        std::string output = fed(*filter, messages(token).substr(0, split));
        output += fed(*filter, messages(token).substr(split));
        REQUIRE(output == messages(placeholder_in(vault)));
    }
    CHECK(filtered(*grpc_filter(vault, "identity"), token, 3) == placeholder_in(vault));
}

TEST_CASE("a compressed gRPC message is masked and gets its new length") {
    masking::Vault vault = vault_of({token});
    const Compressor gzip{"gzip", 31};
    const std::string clean = grpc_message(1, gzip.compress_whole("clean")) + grpc_message(0, "plain");
    const std::string tainted = grpc_message(1, gzip.compress_whole(token));
    const std::string output = filtered(*grpc_filter(vault, "gzip"), clean + tainted, 0, 2);
    REQUIRE(output.starts_with(clean));
    const std::string payload = output.substr(clean.size() + 5);
    CHECK(output == clean + grpc_message(1, payload));
    CHECK(gzip.decode(payload).text == placeholder_in(vault));
    CHECK_THROWS_WITH(fed(*grpc_filter(vault, "snappy"), tainted), doctest::Contains("snappy"));
}

}  // namespace postern::testing
