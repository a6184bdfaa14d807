#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "proxy/http/message.hpp"
#include "proxy/masking/vault/placeholders.hpp"

namespace postern::masking {

using UsableSecrets = std::span<const UsableSecret* const>;

// The names of the secrets that a request has used.
class UsedSecrets {
public:
    void add(const UsableSecret& secret);
    bool has(const UsableSecret& secret) const;
    std::span<const std::string> names() const { return names_; }

private:
    std::vector<std::string> names_;
};

struct FoundPlaceholder {
    std::size_t at;
    std::size_t length;
    const UsableSecret* secret;
};

// The first placeholder of any of these secrets in a field's value.
std::optional<FoundPlaceholder> find_placeholder(std::string_view text, UsableSecrets secrets);

// The same in a part of a URL, where it may be escaped.
std::optional<FoundPlaceholder> find_escaped_placeholder(std::string_view text, UsableSecrets secrets);

// Puts real values where these secrets allow them: in fields, Basic logins, query parameters and the path.
void swap_in_head(http::RequestHead& head, UsableSecrets secrets, UsedSecrets& used);

}  // namespace postern::masking
