#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "proxy/masking/matching/replacer.hpp"
#include "proxy/masking/request/head_swap.hpp"

namespace postern::masking {

// Puts real values into a request's body, escaped as its Content-Type needs.
class BodySwap final : public Replacer {
public:
    // Null if none of `secrets` may go into this body. `used` must keep them alive.
    static std::unique_ptr<BodySwap> make(const http::RequestHead& head, UsableSecrets secrets,
                                          std::shared_ptr<UsedSecrets> used);

    enum class Syntax : std::uint8_t { raw, form, json, xml };
    BodySwap(Syntax syntax, std::vector<Needle> needles, std::vector<const UsableSecret*> secrets,
             std::shared_ptr<UsedSecrets> used);

    bool keeps_length() const { return keeps_length_; }

private:
    const Matcher& matcher() override { return matcher_; }
    std::string replacement(const Match& match, std::string_view spelling) override;

    Syntax syntax_;
    Matcher matcher_;
    std::vector<const UsableSecret*> secrets_;  // of each needle
    std::shared_ptr<UsedSecrets> used_;
    bool keeps_length_;
};

}  // namespace postern::masking
