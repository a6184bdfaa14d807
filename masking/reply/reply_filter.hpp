#pragma once

#include <memory>
#include <string_view>

#include "http/message.hpp"
#include "masking/reply/value_mask.hpp"

namespace postern {

// The filter for what follows `head`; null if nothing does. Throws Error if that could not be masked.
// `offered_codings` is the request's Accept-Encoding.
std::unique_ptr<BodyFilter> make_reply_filter(ResponseHead& head, ValueMask mask, std::string_view offered_codings);

}  // namespace postern
