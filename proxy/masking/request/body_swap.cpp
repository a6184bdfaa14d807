#include "proxy/masking/request/body_swap.hpp"

#include <algorithm>

#include "base/text.hpp"
#include "proxy/masking/matching/encoding.hpp"
#include "proxy/masking/request/credentials.hpp"

namespace postern::masking {
namespace {

BodySwap::Syntax syntax_of(const http::RequestHead& head) {
    const std::string_view value = head.fields.find("content-type").value_or("");
    const std::string type = lowered(trimmed(value.substr(0, value.find(';'))));
    if (type == "application/x-www-form-urlencoded") return BodySwap::Syntax::form;
    if (type.find("json") != std::string::npos) return BodySwap::Syntax::json;
    return type.ends_with("xml") ? BodySwap::Syntax::xml : BodySwap::Syntax::raw;
}

std::string escaped_for(BodySwap::Syntax syntax, std::string_view value) {
    if (syntax == BodySwap::Syntax::form) return percent_encoded(value);
    if (syntax == BodySwap::Syntax::xml) return xml_escaped(value);
    return syntax == BodySwap::Syntax::json ? json_escaped(value) : std::string(value);
}

// Every placeholder has its value's length, and the value needs no escape anywhere.
bool fits_its_placeholder(const UsableSecret* usable) {
    return usable->placeholders.size() == 1 && std::ranges::all_of(usable->value(), [](char c) {
               return is_letter_or_digit(c) || c == '-' || c == '_' || c == '.';
           });
}

}  // namespace

std::unique_ptr<BodySwap> BodySwap::make(const http::RequestHead& head, UsableSecrets secrets,
                                         std::shared_ptr<UsedSecrets> used) {
    std::vector<Needle> needles;
    std::vector<const UsableSecret*> owners;
    for (const UsableSecret* usable : secrets) {
        if (!usable->secret->goes_to_hosts() || !allows_place(usable->spec(), policy::SecretPlace::Kind::body))
            continue;
        for (std::string placeholder : usable->placeholders) {
            needles.push_back({SecretText(std::move(placeholder))});
            owners.push_back(usable);
        }
    }
    // A swap inside a compressed stream would only damage it.
    if (needles.empty() ||
        !equals_ignoring_case(head.fields.find("content-encoding").value_or("identity"), "identity")) {
        return nullptr;
    }
    return std::make_unique<BodySwap>(syntax_of(head), std::move(needles), std::move(owners), std::move(used));
}

BodySwap::BodySwap(Syntax syntax, std::vector<Needle> needles, std::vector<const UsableSecret*> secrets,
                   std::shared_ptr<UsedSecrets> used)
    : syntax_(syntax),
      matcher_(std::move(needles)),
      secrets_(std::move(secrets)),
      used_(std::move(used)),
      keeps_length_(std::ranges::all_of(secrets_, fits_its_placeholder)) {}

std::string BodySwap::replacement(const Match& match, std::string_view spelling) {
    // No encoder does this. Copied to the value, such escapes would take it past the mask when it is echoed.
    if (keeps_length_ && escapes_a_letter(spelling, match.escapes)) return std::string(spelling);
    const UsableSecret& usable = *secrets_[match.needle];
    used_->add(usable);
    return keeps_length_ ? respelled(usable.value(), spelling, match.escapes) : escaped_for(syntax_, usable.value());
}

}  // namespace postern::masking
