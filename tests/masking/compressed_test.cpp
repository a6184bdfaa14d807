#include <numeric>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "tests/masking/compressors.hpp"
#include "tests/masking/support.hpp"

namespace postern::testing {
namespace {

enum class Length : std::uint8_t { known, unknown };

std::unique_ptr<http::BodyFilter> filter_for(masking::Vault& vault, const std::string& coding,
                                             Length length = Length::known, const std::string& offers = "identity") {
    masking::ExchangeMask mask = exchange_with(vault);
    http::RequestHead request = request_with({{"Accept-Encoding", offers}});
    mask.swap_request(request);
    http::ResponseHead head =
        reply_with({{"Content-Encoding", coding}}, length == Length::known ? std::optional(1) : std::nullopt);
    auto filter = mask.mask_reply(head);
    CHECK(field_of(head, "content-encoding") == coding);
    return filter;
}

std::string joined(const std::vector<std::string>& parts) {
    return std::accumulate(parts.begin(), parts.end(), std::string());
}

void check_decodes_to(const Compressor& compressor, const std::string& wire, const std::string& expected) {
    const auto decoded = compressor.decode(wire, expected.size() + 100);
    REQUIRE_MESSAGE((decoded.is_complete && decoded.text == expected), compressor.coding, " ", compressor.variant);
}

}  // namespace

TEST_CASE("a compressed value is masked wherever the stream is split or flushed") {
    masking::Vault vault = vault_of({token});
    const std::string text = "before " + token + " between " + token;
    const std::string expected = replaced_all(text, token, placeholder_in(vault));
    for (const Compressor& compressor : compressors) {
        for (std::size_t at = 0; at < text.size(); ++at) {
            const std::string wire = joined(compressor.compress({text.substr(0, at), text.substr(at)}));
            const auto length = at % 2 == 0 ? Length::known : Length::unknown;
            check_decodes_to(compressor,
                             filtered(*filter_for(vault, compressor.coding, length), wire, at % wire.size()), expected);
            check_decodes_to(compressor, filtered(*filter_for(vault, compressor.coding, length), wire, 0, 1), expected);
        }
    }
}

TEST_CASE("a clean compressed body arrives byte for byte, and is taken over at any block if it is not clean") {
    masking::Vault vault = vault_of({token});
    std::mt19937 random(4);
    for (int round = 0; round < 240; ++round) {
        const Compressor& compressor = compressors[round % compressors.size()];
        std::string text = random_text(random, random() % (round < 12 ? 400000 : 9000), "sk-ant \n0123");
        const std::size_t piece = 1 + random() % (round % 5 == 0 ? 40 : 4000);
        const std::string clean = compressor.compress_whole(text);
        REQUIRE((filtered(*filter_for(vault, compressor.coding), clean, 0, piece) == clean));

        text.insert(random() % (text.size() + 1), token);
        const std::string wire =
            filtered(*filter_for(vault, compressor.coding), compressor.compress_whole(text), 0, piece);
        check_decodes_to(compressor, wire, replaced_all(text, token, placeholder_in(vault)));
    }
}

TEST_CASE("each flushed event can be decoded before the next arrives") {
    masking::Vault vault = vault_of({token});
    const std::vector<std::string> events{"data: one\n\n", "data: two\n\n", "data: " + token + "\n\n", "data: 4\n\n",
                                          ""};
    for (const Compressor& compressor : compressors) {
        const auto filter = filter_for(vault, compressor.coding, Length::unknown);
        const auto pieces = compressor.compress(events);
        std::string wire;
        std::string expected;
        for (std::size_t index = 0; index < events.size(); ++index) {
            wire += fed(*filter, pieces[index]);
            expected += replaced_all(events[index], token, placeholder_in(vault));
            CHECK_MESSAGE(compressor.decode(wire).text == expected, compressor.coding);
        }
    }
}

TEST_CASE("of a flushed block only the tail that could become a value waits") {
    masking::Vault vault = vault_of({token});
    for (const Compressor& compressor : compressors) {
        const auto filter = filter_for(vault, compressor.coding, Length::unknown);
        const auto pieces = compressor.compress({"one\n" + token.substr(0, 20), "\n"});
        const std::string start = fed(*filter, pieces[0]);
        CHECK(compressor.decode(start).text == "one\n");
        check_decodes_to(compressor, start + filtered(*filter, pieces[1]), "one\n" + token.substr(0, 20) + "\n");
    }
}

TEST_CASE("a value is masked across gzip members and zstd frames") {
    masking::Vault vault = vault_of({token});
    for (const Compressor& compressor : {Compressor{"gzip", 31}, Compressor{"zstd", 1}}) {
        const auto members = [&](const std::string& key) {
            return compressor.compress_whole("first\n") + joined(compressor.compress({"second\n", key.substr(0, 20)})) +
                   compressor.compress_whole(key.substr(20) + "\n") + compressor.compress_whole("");
        };
        CHECK(filtered(*filter_for(vault, compressor.coding), members(password), 0, 3) == members(password));
        check_decodes_to(compressor, filtered(*filter_for(vault, compressor.coding), members(token), 0, 3),
                         "first\nsecond\n" + placeholder_in(vault) + "\n");
    }
}

TEST_CASE("a value in gzip's file name is dropped") {
    masking::Vault vault = vault_of({token});
    const Compressor gzip{"gzip", 31};
    std::string wire = gzip.compress_whole("content");
    wire[3] = 8;  // FNAME
    wire.insert(10, token + '\0');
    const std::string output = filtered(*filter_for(vault, "gzip"), wire, 0, 5);
    CHECK_FALSE(holds(output, token));
    check_decodes_to(gzip, output, "content");
}

TEST_CASE("a cut compressed body stays cut, and a damaged one is an error") {
    masking::Vault vault = vault_of({token});
    for (const Compressor& compressor : compressors) {
        const std::string wire = compressor.compress_whole("text " + token + " and more text");
        for (std::size_t size = 1; size < wire.size(); ++size) {
            const auto decoded =
                compressor.decode(filtered(*filter_for(vault, compressor.coding), wire.substr(0, size)));
            REQUIRE_FALSE(decoded.is_complete);
            REQUIRE_FALSE(holds(decoded.text, token));
        }
        CHECK(filtered(*filter_for(vault, compressor.coding), "").empty());
        CHECK_THROWS_AS(filtered(*filter_for(vault, compressor.coding), wire + token), Error);
    }
}

TEST_CASE("past the limit brotli is rewritten for a client that decodes, and kept exact for one that does not") {
    masking::Vault vault = vault_of({token});
    const Compressor brotli{"br"};
    const std::string large(limits::compressed_hold_bytes + 100000, ' ');
    const std::string clean = brotli.compress_whole(large);
    CHECK(filtered(*filter_for(vault, "br"), clean, 0, 10) == clean);

    const std::string tainted = brotli.compress_whole(large + token);
    check_decodes_to(brotli, filtered(*filter_for(vault, "br", Length::known, "br"), tainted),
                     large + placeholder_in(vault));
    CHECK_THROWS_WITH(filtered(*filter_for(vault, "br"), tainted), doctest::Contains("too large to rewrite"));
}

TEST_CASE("a body that decodes to far more than it takes comes out in bounded pieces") {
    masking::Vault vault = vault_of({token});
    for (const Compressor& compressor : compressors) {
        const std::string wire = compressor.compress_whole(token + std::string(4000000, '\0'));
        const auto filter = filter_for(vault, compressor.coding);
        std::string_view input = wire;
        std::size_t total = 0;
        for (auto piece = filter->next(input); !piece.empty() || filter->has_more(); piece = filter->next(input)) {
            REQUIRE(piece.size() <= 2 * limits::mask_piece_bytes);
            total += piece.size();
        }
        CHECK(total > 4000000);
    }
}

TEST_CASE("an encoding that cannot be read is refused, unless no body comes") {
    masking::Vault vault = vault_of({token});
    for (const std::string coding : {"compress", "gzip, br"}) {
        http::ResponseHead head = reply_with({{"Content-Encoding", coding}});
        CHECK_THROWS_WITH_AS(exchange_with(vault).mask_reply(head), doctest::Contains(coding.c_str()), Error);
        head.has_body = false;
        CHECK_FALSE(exchange_with(vault).mask_reply(head));
    }
    http::ResponseHead twice = reply_with({{"Content-Encoding", "gzip"}, {"content-encoding", "gzip"}});
    CHECK_THROWS_AS(exchange_with(vault).mask_reply(twice), Error);
    http::ResponseHead part = reply_with({{"Content-Encoding", "gzip"}, {"Content-Range", "bytes 5-9/10"}}, 5, 206);
    CHECK_THROWS_WITH(exchange_with(vault).mask_reply(part), doctest::Contains("range"));
}

}  // namespace postern::testing
