#include "proxy/masking/reply/reply_filter.hpp"

#include <fmt/core.h>

#include "base/error.hpp"
#include "base/text.hpp"
#include "proxy/masking/reply/compressed_mask.hpp"
#include "proxy/masking/reply/content_codings.hpp"
#include "proxy/masking/reply/grpc_mask.hpp"
#include "proxy/masking/reply/websocket_mask.hpp"

namespace postern::masking {
namespace {

std::unique_ptr<http::BodyFilter> filter_for_upgrade(const http::ResponseHead& head, const ValueMask& mask) {
    if (!equals_ignoring_case(head.upgrade, "websocket")) {
        throw Error("the origin switched to a protocol that cannot be checked for secrets");
    }
    if (!head.fields.find("sec-websocket-extensions").value_or("").empty()) {
        throw Error("the origin chose a WebSocket extension, whose messages cannot be checked for secrets");
    }
    return std::make_unique<WebSocketMask>(mask);
}

bool is_part_of_a_body(const http::ResponseHead& head) {
    if (head.status != 206) return false;
    const std::string range = lowered(head.fields.find("content-range").value_or("bytes"));
    const std::uint64_t size = head.content_length.value_or(0);
    return range.starts_with("bytes") && range != fmt::format("bytes 0-{}/{}", size - 1, size);
}

bool has_framed_messages(const http::ResponseHead& head) {
    const std::string_view type = head.fields.find("content-type").value_or("");
    const auto starts = [&](std::string_view start) {
        return equals_ignoring_case(type.substr(0, start.size()), start);
    };
    return starts("application/grpc") || starts("application/connect+");
}

}  // namespace

std::unique_ptr<http::BodyFilter> make_reply_filter(http::ResponseHead& head, ValueMask mask,
                                                    const ReplyWishes& wishes) {
    if (head.status == 101) return filter_for_upgrade(head, mask);
    if (!head.has_body || head.content_length == 0) return nullptr;

    std::optional<ByteRange::Part> part;
    if (wishes.range && head.status == 206) part = wishes.range->narrow(head);
    if (!part && wishes.needs_margin && is_part_of_a_body(head)) {
        throw Error("a part of a body cannot be checked for secrets unless one Range of bytes asked for it");
    }
    if (part && part->size == 0) return only_part(std::make_unique<ValueMask>(std::move(mask)), *part);

    const bool is_stored_part = wishes.is_from_store && is_part_of_a_body(head);
    const std::string coding_names = is_stored_part ? "" : joined_values(head.fields, "content-encoding");
    if (auto coding = make_coding(coding_names)) {
        if (is_part_of_a_body(head)) {
            throw Error("a range of a compressed body cannot be checked for secrets: ask for the whole of it");
        }
        const CompressedMask::Situation situation{offers_coding(wishes.codings, coding_names), !head.content_length};
        head.content_length.reset();
        return std::make_unique<CompressedMask>(std::move(mask), std::move(coding), situation);
    }
    if (part) return only_part(std::make_unique<ValueMask>(std::move(mask)), *part);
    if (has_framed_messages(head)) {
        std::string message_coding = joined_values(head.fields, "grpc-encoding");
        if (message_coding.empty()) message_coding = joined_values(head.fields, "connect-content-encoding");
        if (!message_coding.empty()) head.content_length.reset();
        return std::make_unique<GrpcMask>(std::move(mask), std::move(message_coding));
    }
    return std::make_unique<ValueMask>(std::move(mask));
}

}  // namespace postern::masking
