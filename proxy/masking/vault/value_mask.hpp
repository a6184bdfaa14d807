#pragma once

#include <memory>

#include "proxy/http/fields.hpp"
#include "proxy/masking/matching/replacer.hpp"
#include "proxy/masking/vault/vault.hpp"

namespace postern::masking {

// Turns real values into placeholders. The output is always as long as the input.
class ValueMask final : public Replacer {
public:
    explicit ValueMask(Vault vault, std::shared_ptr<const policy::Destination> origin = nullptr)
        : vault_(std::move(vault)), origin_(std::move(origin)) {}

    bool finds_value_in(std::string_view text) { return matcher().find(text).has_value(); }
    void mask_fields(http::Fields& fields);

private:
    const Matcher& matcher() override;
    std::string replacement(const Match& match, std::string_view spelling) override;

    Vault vault_;
    std::shared_ptr<const policy::Destination> origin_;
    std::shared_ptr<const Placeholders> placeholders_;
};

}  // namespace postern::masking
