#include "proxy/masking/vault/value_mask.hpp"

#include "proxy/masking/vault/placeholders.hpp"

namespace postern::masking {

void ValueMask::mask_fields(http::Fields& fields) {
    if (!finds_value_in(fields.text())) return;
    http::Fields masked;
    for (const http::Field field : fields) masked.add(replace_in(field.name), replace_in(field.value));
    fields = std::move(masked);
}

// A stream may outlast a refresh, and then come to hold the new value.
const Matcher& ValueMask::matcher() {
    if (const auto& latest = vault_.placeholders(); placeholders_ != latest) placeholders_ = latest;
    return placeholders_->snapshot().matcher;
}

std::string ValueMask::replacement(const Match& match, std::string_view spelling) {
    return respelled(placeholders_->stand_in(match.needle, origin_.get()), spelling, match.escapes);
}

}  // namespace postern::masking
