#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "policy/host_pattern.hpp"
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
// `mask_file` and `pattern`. Such a secret's name is only a label: it sets no variable.
struct FromMaskedFile {
    std::filesystem::path path;  // absolute
    std::string pattern;         // not yet compiled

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
    std::vector<HostPattern> hosts;   // never empty
    std::vector<SecretPlace> places;  // none: the usual credential headers
    bool exclusive = false;
    Signing sign = Signing::none;
    std::optional<std::chrono::seconds> refresh;
    bool optional = false;  // a preset's own: a masked file in which the pattern finds nothing is no error
    Source source;

    bool binds(const Destination& destination) const;
};

}  // namespace postern::policy
