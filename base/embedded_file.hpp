#pragma once

#include <span>
#include <string_view>

namespace postern {

// A data file that cmake/embed.cmake built into the binary.
struct EmbeddedFile {
    std::string_view name;  // without its folder
    std::string_view content;
};

}  // namespace postern
