#pragma once

#include <boost/json/fwd.hpp>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/base64.hpp"

namespace postern::gateway {

// Takes only the one spelling that base64url_encode() gives, so no token has two.
std::optional<std::string> from_base64url(std::string_view text);

// The members of one JSON object. Everything throws Error, with words that follow "it", as in "lacks 'exp'".
class JsonMembers {
public:
    explicit JsonMembers(std::string_view json);
    ~JsonMembers();

    bool has(std::string_view key) const;
    std::string text(std::string_view key) const;
    std::string bytes(std::string_view key, std::size_t size) const;  // from base64url
    std::int64_t number(std::string_view key) const;
    std::vector<std::string> texts(std::string_view key) const;  // none if absent; a single text is a list of one

    // For the format version under `key`.
    void require_version(std::string_view key, int known) const;

private:
    const boost::json::value& member(std::string_view key) const;

    std::unique_ptr<boost::json::value> root_;
};

}  // namespace postern::gateway
