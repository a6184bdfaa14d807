#pragma once

#include <memory>
#include <string_view>

namespace postern::http {

// Changes a body as it streams. Output comes in pieces of bounded size, so that the caller can stop for backpressure.
// A piece may point into `input` or into the filter, and is valid until the next call. Both calls may throw Error.
class BodyFilter {
public:
    virtual ~BodyFilter() = default;

    // Takes bytes off the front of `input`. An empty result means that `input` is used up and more is needed, unless
    // has_more(): a filter also stops after a bounded amount of work.
    virtual std::string_view next(std::string_view& input) = 0;

    virtual bool has_more() const { return false; }

    // After the last input: what was held back. Called until the result is empty.
    virtual std::string_view finish() = 0;

    // Bytes in its buffers and decoders.
    virtual std::size_t memory() const { return 0; }
};

// One filter after the other. Either may be null, and if both are, so is the result.
std::unique_ptr<BodyFilter> chain_filters(std::unique_ptr<BodyFilter> first, std::unique_ptr<BodyFilter> second);

}  // namespace postern::http
