#include <cstdlib>
#include <utility>

#include "base/bytes.hpp"
#include "base/error.hpp"
#include "policy/secret_spec.hpp"
#include "proxy/masking/exchange_mask.hpp"
#include "proxy/masking/matching/replacer.hpp"
#include "proxy/masking/reply/content_codings.hpp"
#include "proxy/masking/vault/keyring.hpp"
#include "proxy/masking/vault/token_shape.hpp"
#include "tests/fuzz/require.hpp"

namespace postern {
namespace {

constexpr std::string_view fixed_value = "ghp_Zq81/mK+x7Lw2Rb9Tc4=";

masking::Vault vault_holding(std::string_view value) {
    const policy::SecretSpec spec{
        .name = "KEY",
        .hosts = {policy::HostPattern::parse("api.test", policy::Purpose::secret)},
        .places = {{policy::SecretPlace::Kind::header, "authorization"}, {policy::SecretPlace::Kind::query, "key"}},
        .exclusive = true};
    const masking::Secret secret{std::make_shared<policy::SecretSpec>(spec), "KEY", "KEY", masking::SecretRole::token,
                                 masking::SecretText(std::string(value))};
    return {std::make_shared<masking::Keyring>(std::vector{secret}), std::vector<std::string>{"KEY"}, "key", "grant"};
}

masking::ExchangeMask exchange_of(masking::Vault& vault) {
    return {vault, *policy::Destination::parse("api.test:443"), masking::Transport::verified_tls};
}

void append_bounded(std::string& output, std::string_view piece) {
    output += piece;
    if (output.size() > 1 << 20) throw Error("too much to keep");
}

std::string masked_reply(masking::Vault& vault, http::ResponseHead head, std::string_view body,
                         std::size_t piece_size) {
    head.has_body = true;
    const auto filter = exchange_of(vault).mask_reply(head);
    std::string output;
    for (std::size_t at = 0; at < body.size(); at += piece_size) {
        std::string_view input = body.substr(at, piece_size);
        for (auto piece = filter->next(input); !piece.empty() || filter->has_more(); piece = filter->next(input))
            append_bounded(output, piece);
        require(input.empty());
    }
    masking::finish_into(output, *filter);
    return output;
}

// No result if the stream is cut.
std::optional<std::string> decoded(std::string_view name, std::string_view wire) {
    const auto coding = masking::make_coding(name);
    std::string text;
    std::string room(4096, '\0');
    for (auto step = coding->decode(wire, room); !step.needs_input(); step = coding->decode(wire, room)) {
        append_bounded(text, {room.data(), step.written});
        wire.remove_prefix(step.read);
    }
    return coding->is_complete() && wire.empty() ? std::optional(text) : std::nullopt;
}

// The first line is the value. The output keeps its length, and does not depend on where the text is split.
void check_plain(std::string_view text, std::size_t piece_size) {
    const std::string_view value = text.substr(0, text.find('\n'));
    masking::Vault vault = vault_holding(value);
    const std::string placeholder = vault.variables().front().placeholder;
    const std::string masked = vault.mask(text);
    require(placeholder.size() == value.size() && masked.size() == text.size());
    require(masked.starts_with(placeholder));
    require(masked_reply(vault, {}, text, piece_size) == masked);
}

// A whole stream stays whole, and decodes to the masked text.
void check_compressed(masking::Vault& vault, std::string_view name, std::string_view wire, std::size_t piece_size) {
    http::ResponseHead head;
    head.fields.add("Content-Encoding", name);
    const std::string output = masked_reply(vault, head, wire, piece_size);
    const auto text = decoded(name, wire);
    if (!text || output.size() > 1 << 19) return;
    try {
        require(decoded(name, output) == vault.mask(*text));
    } catch (const Error&) {
        std::abort();
    }
}

// The whole messages and control frames, in the order in which they end.
std::vector<std::string> websocket_messages(std::string_view frames) {
    std::vector<std::string> messages;
    std::string unfinished;
    while (frames.size() >= 2) {
        const std::size_t code = frames[1] & 0x7f;
        const std::size_t header = code < 126 ? 2 : 4 + 6 * (code - 126);
        const std::uint64_t length = code < 126 ? code : masking::read_big_endian(frames.substr(2, header - 2));
        if (header > frames.size() || length > frames.size() - header) break;
        std::string control;
        std::string& message = (frames[0] & 0x08) != 0 ? control : unfinished;
        message += frames.substr(header, length);
        if ((frames[0] & 0x88) != 0) messages.push_back(std::exchange(message, ""));
        frames.remove_prefix(header + length);
    }
    return messages;
}

void check_websocket(masking::Vault& vault, std::string_view frames, std::size_t piece_size) {
    http::ResponseHead head;
    head.status = 101;
    head.upgrade = "websocket";
    auto expected = websocket_messages(frames);
    for (std::string& message : expected) message = vault.mask(message);
    require(websocket_messages(masked_reply(vault, head, frames, piece_size)) == expected);
}

void check_grpc(masking::Vault& vault, std::string_view messages, std::size_t piece_size) {
    http::ResponseHead head;
    head.fields.add("content-type", "application/grpc");
    require(masked_reply(vault, head, messages, piece_size).size() == messages.size());
    head.fields.add("grpc-encoding", "gzip");
    masked_reply(vault, head, messages, piece_size);
}

// Without its placeholder, no request gets the value.
void check_request(masking::Vault& vault, std::string_view text) {
    http::RequestHead head;
    head.target = text;
    for (const auto* name : {"Authorization", "Range", "Accept-Encoding"}) head.fields.add(name, text);
    masking::ExchangeMask mask = exchange_of(vault);
    mask.swap_request(head);
    mask.advice();
    require(mask.swapped_names().empty());
}

}  // namespace
}  // namespace postern

// The first byte chooses the check, and the second the size of the pieces.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace postern;
    if (size < 2) return 0;
    static masking::Vault vault = vault_holding(fixed_value);
    const std::string_view rest = as_text({data, size}).substr(2);
    const std::size_t piece_size = 1 + data[1] % 64;
    try {
        if (data[0] == 'p') check_plain(rest, piece_size);
        if (data[0] == 'd') check_compressed(vault, "deflate", rest, piece_size);
        if (data[0] == 'b') check_compressed(vault, "br", rest, piece_size);
        if (data[0] == 'z') check_compressed(vault, "zstd", rest, piece_size);
        if (data[0] == 'w') check_websocket(vault, rest, piece_size);
        if (data[0] == 'g') check_grpc(vault, rest, piece_size);
        if (data[0] == 'r') check_request(vault, rest);
    } catch (const Error&) {
        return 0;  // a refusal is always allowed
    }
    return 0;
}
