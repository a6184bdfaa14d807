#pragma once

#include <memory>

#include "http/fields.hpp"
#include "masking/matching/replacer.hpp"
#include "masking/vault.hpp"

namespace postern {

// Turns real values into placeholders. The output is always as long as the input.
class ValueMask final : public Replacer {
public:
    explicit ValueMask(Vault vault, std::shared_ptr<const Destination> origin = nullptr)
        : vault_(std::move(vault)), origin_(std::move(origin)) {}

    bool finds_value_in(std::string_view text) { return matcher().find(text).has_value(); }
    void mask_fields(Fields& fields);

private:
    const Matcher& matcher() override;
    std::string replacement(const Match& match, std::string_view spelling) override;

    Vault vault_;
    std::shared_ptr<const Destination> origin_;
    std::shared_ptr<const Placeholders> placeholders_;
};

}  // namespace postern
