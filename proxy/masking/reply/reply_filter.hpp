#pragma once

#include <memory>
#include <optional>
#include <string>

#include "proxy/http/message.hpp"
#include "proxy/masking/reply/byte_range.hpp"
#include "proxy/masking/vault/value_mask.hpp"

namespace postern::masking {

// What a request asked of its reply.
struct ReplyWishes {
    std::string codings;  // Accept-Encoding
    std::optional<ByteRange> range;
    bool needs_margin = false;  // a part of a body may come only in answer to `range`
    // A store gives out the bytes that it was given. Its Content-Encoding is a label, which a request can change.
    bool is_from_store = false;
};

// The filter for what follows `head`; null if nothing does. Throws Error if that could not be masked.
std::unique_ptr<http::BodyFilter> make_reply_filter(http::ResponseHead& head, ValueMask mask,
                                                    const ReplyWishes& wishes);

}  // namespace postern::masking
