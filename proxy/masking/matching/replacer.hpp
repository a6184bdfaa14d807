#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "proxy/http/body_filter.hpp"
#include "proxy/masking/matching/matcher.hpp"

namespace postern::masking {

// Replaces needles in a stream, with the same result wherever it is split. Input without one is not copied.
// After finish() it starts afresh.
class Replacer : public http::BodyFilter {
public:
    std::string_view next(std::string_view& input) final;
    std::string_view finish() final;
    std::size_t memory() const final { return pending_.capacity() + joined_.capacity() + output_.capacity(); }

    // For a text that is whole.
    std::string replace_in(std::string_view text);

    std::size_t pending_bytes() const { return pending_.size(); }
    bool has_replaced() const { return has_replaced_; }

private:
    // Asked anew for each piece.
    virtual const Matcher& matcher() = 0;
    virtual std::string replacement(const Match& match, std::string_view spelling) = 0;

    std::string_view settle(std::string_view text, bool is_last);

    std::string pending_;
    std::string joined_;
    std::string output_;
    bool has_replaced_ = false;
};

// Append to `output` all that the filter gives for `input`, and at its end.
void filter_into(std::string& output, http::BodyFilter& filter, std::string_view input);
void finish_into(std::string& output, http::BodyFilter& filter);

}  // namespace postern::masking
