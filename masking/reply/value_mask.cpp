#include "masking/reply/value_mask.hpp"

#include "masking/placeholders.hpp"

namespace postern {

void ValueMask::mask_fields(Fields& fields) {
    if (!finds_value_in(fields.text())) return;
    Fields masked;
    for (const Field field : fields) masked.add(replace_in(field.name), replace_in(field.value));
    fields = std::move(masked);
}

// A stream may outlast a refresh, and then come to hold the new value.
const Matcher& ValueMask::matcher() {
    if (const auto& latest = vault_.placeholders(); placeholders_ != latest) placeholders_ = latest;
    return placeholders_->edition().matcher;
}

std::string ValueMask::replacement(const Match& match, std::string_view spelling) {
    return respelled(placeholders_->stand_in(match.needle, origin_.get()), spelling, match.escapes);
}

}  // namespace postern
