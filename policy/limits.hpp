#pragma once

#include <cstddef>

namespace postern::limits {

// One policy file. A list of 100,000 rules takes about 3 MiB.
constexpr std::size_t policy_bytes = std::size_t{32} << 20;
constexpr std::size_t policy_values = 2'000'000;

// One line, or one [list] or {map} over many lines. The parser needs up to a hundred times this in memory.
constexpr std::size_t policy_line_bytes = std::size_t{4} << 20;

// Lists and maps inside one another. The deepest real policy needs 7.
constexpr std::size_t policy_nesting = 16;

// What YAML anchors and aliases may copy in one file, in bytes of memory.
constexpr std::size_t policy_alias_bytes = std::size_t{16} << 20;

// One rule, path or other single value.
constexpr std::size_t policy_value_bytes = 4096;

// Secrets in one policy file.
constexpr std::size_t policy_secrets = 1000;

}  // namespace postern::limits
