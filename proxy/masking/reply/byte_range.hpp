#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "proxy/http/body_filter.hpp"
#include "proxy/http/message.hpp"

namespace postern::masking {

// The range that a client asked for (RFC 9110, section 14). Read in two ranges, a value would pass in two halves. So
// the origin is asked for a margin on both sides, which is cut off after masking.
class ByteRange {
public:
    // Widens the request's range. Several ranges are taken out, so that the whole body comes.
    static std::optional<ByteRange> widen(http::RequestHead& head, std::uint64_t margin);

    // The bytes of a reply's body that are for the client.
    struct Part {
        std::uint64_t skipped = 0;
        std::uint64_t size = 0;
    };

    // Makes the head of a 206 answer what the client asked. Throws Error.
    Part narrow(http::ResponseHead& head) const;

private:
    ByteRange(std::optional<std::uint64_t> first, std::optional<std::uint64_t> last, std::uint64_t margin)
        : first_(first), last_(last), margin_(margin) {}

    std::optional<std::uint64_t> first_;
    std::optional<std::uint64_t> last_;  // without a first: a count of bytes from the end
    std::uint64_t margin_;
};

// Gives one part of what `filter` gives.
std::unique_ptr<http::BodyFilter> only_part(std::unique_ptr<http::BodyFilter> filter, ByteRange::Part part);

}  // namespace postern::masking
