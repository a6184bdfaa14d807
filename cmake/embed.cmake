# Builds data files into `target`, as in
#   postern_embed(policy preset_files ${files})
# which defines `std::span<const postern::EmbeddedFile> postern::policy::preset_files()`. Declare it where it is used;
# base/embedded_file.hpp has the type. The data is constant, so it costs nothing at launch.
function(postern_embed target function)
    set(entries "")
    foreach(file ${ARGN})
        get_filename_component(file ${file} ABSOLUTE)
        get_filename_component(name ${file} NAME)
        file(READ ${file} bytes HEX)
        string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
        string(APPEND entries "        {\"${name}\"sv, \"${bytes}\"sv},\n")
        set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    endforeach()
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp)
    file(CONFIGURE OUTPUT ${source} @ONLY CONTENT [[
// Made by cmake/embed.cmake.
// NOLINTBEGIN
#include "base/embedded_file.hpp"

namespace postern::@target@ {
std::span<const EmbeddedFile> @function@() {
    using namespace std::string_view_literals;
    static constexpr EmbeddedFile files[] = {
@entries@    };
    return files;
}
}  // namespace postern::@target@
// NOLINTEND
]])
    target_sources(${target} PRIVATE ${source})
endfunction()
