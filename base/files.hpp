#pragma once

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>

namespace postern {

// These throw Error. `name` is what the message calls the descriptor.
std::string read_all(int descriptor, std::size_t most_bytes, std::string_view name);
std::string read_file(const std::filesystem::path& path, std::size_t most_bytes);
void write_all(int descriptor, std::string_view bytes, std::string_view name);

}  // namespace postern
