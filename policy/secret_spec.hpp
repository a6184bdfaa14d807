#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "policy/rule.hpp"
#include "policy/source.hpp"

namespace postern::policy {

struct FromVariable {
    std::string name;

    bool operator==(const FromVariable&) const = default;
};
struct FromFile {
    std::filesystem::path path;  // absolute

    bool operator==(const FromFile&) const = default;
};
struct FromCommand {
    std::vector<std::string> words;  // never empty

    bool operator==(const FromCommand&) const = default;
};
// `mask_file` and `pattern`. Such a secret's name is only a label.
struct FromMaskedFile {
    std::filesystem::path path;  // absolute
    std::string pattern;         // not yet compiled
    bool has_copy = true;        // false for a preset's `key_in`: the command does not get the file by this
    std::string variable;        // of a `key_in`: gets the placeholder, unless it is set

    bool operator==(const FromMaskedFile&) const = default;
};
using SecretOrigin = std::variant<FromVariable, FromFile, FromCommand, FromMaskedFile>;

// Empty unless it is a file.
std::filesystem::path file_of(const SecretOrigin& origin);

// One entry of `in:`.
struct SecretPlace {
    enum class Kind : std::uint8_t { header, query, path, body };

    Kind kind = Kind::header;
    std::string name;  // of a header, in lower case, or of a query parameter

    static SecretPlace parse(std::string_view text);  // throws Error
    std::string text() const;

    bool operator==(const SecretPlace&) const = default;
};

enum class Signing : std::uint8_t { none, aws_sigv4 };

// Where a secret comes from and where it may go. Never holds its value.
struct SecretSpec {
    std::string name;
    SecretOrigin from;
    std::vector<HostPattern> hosts;   // never empty. Their replies are masked. The token URL's is among them.
    std::vector<SecretPlace> places;  // none: the usual credential headers
    bool exclusive = false;
    Signing sign = Signing::none;
    std::optional<std::chrono::seconds> refresh;
    bool optional = false;  // a preset's own: a masked file in which the pattern finds nothing is no error
    Source source;
    std::vector<Rule> rules;        // the requests that get its value; none means all to `hosts`
    std::optional<Rule> token_url;  // of `oauth:`

    bool binds(const Destination& destination) const;
    bool goes_in(const Destination& destination, std::string_view method, std::string_view target) const;
    bool is_token_request(const Destination& destination, std::string_view method, std::string_view target) const;
};

}  // namespace postern::policy
