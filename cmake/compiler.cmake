set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
# Library headers are most of the compiler's work, and a unity build reads them far less often.
if(CMAKE_BUILD_TYPE STREQUAL Release)
    set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile each folder as a few large sources")
    set(CMAKE_UNITY_BUILD_BATCH_SIZE 16 CACHE STRING "Sources in each of those; 0 for all")
endif()

option(POSTERN_WARNINGS_AS_ERRORS "Stop the build at any warning; the variable of this name does too" OFF)
set(POSTERN_SANITIZERS "" CACHE STRING "The value of -fsanitize=, such as address,undefined")

add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wno-missing-field-initializers
                    -ffunction-sections -fdata-sections)
add_link_options(LINKER:--gc-sections,--as-needed)
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    add_compile_options(-Wno-subobject-linkage) # meant for headers, which an included source looks like
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
    add_compile_options(-Wno-deprecated-declarations) # clang 19 finds one inside libstdc++ 12's stable_sort
endif()
if(POSTERN_WARNINGS_AS_ERRORS OR "$ENV{POSTERN_WARNINGS_AS_ERRORS}")
    add_compile_options(-Werror)
endif()

include(CheckPIESupported)
check_pie_supported()
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-fstack-protector-strong -fstack-clash-protection)
add_link_options(LINKER:-z,relro,-z,now)

if(POSTERN_SANITIZERS)
    add_compile_options(-fsanitize=${POSTERN_SANITIZERS} -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=${POSTERN_SANITIZERS})
else()
    add_compile_options("$<$<CONFIG:Release>:-O2;-U_FORTIFY_SOURCE;-D_FORTIFY_SOURCE=2>")
endif()
