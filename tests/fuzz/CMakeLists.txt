# NAME_fuzzer.cpp, with its seeds in corpus/NAME. The fuzz preset fuzzes; every other build replays the seeds.
set(POSTERN_FUZZ_SECONDS 300 CACHE STRING "How long CTest runs each fuzzer in the fuzz preset")
if(NOT POSTERN_UNIT_TESTS AND NOT POSTERN_SANITIZERS MATCHES fuzzer)
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *_fuzzer.cpp)
foreach(source ${sources})
    string(REGEX REPLACE ".*/(.*)_fuzzer\\.cpp" "\\1" name ${source})
    set(seeds ${CMAKE_CURRENT_SOURCE_DIR}/corpus/${name})
    if(POSTERN_SANITIZERS MATCHES fuzzer)
        add_executable(${name}_fuzzer ${source})
        target_link_libraries(${name}_fuzzer PRIVATE cli)
        target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
        file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/found/${name})
        add_test(NAME fuzz.${name} COMMAND ${name}_fuzzer -max_total_time=${POSTERN_FUZZ_SECONDS} -timeout=20
                                           -artifact_prefix=${name}- found/${name} ${seeds})
    else()
        string(APPEND includes "#define LLVMFuzzerTestOneInput ${name}_fuzzer\n#include \"${source}\"\n"
                               "#undef LLVMFuzzerTestOneInput\n")
        string(APPEND entries "{\"${name}\", ${name}_fuzzer}, ")
        add_test(NAME fuzz.${name} COMMAND replay ${name} ${seeds})
    endif()
    set_tests_properties(fuzz.${name} PROPERTIES LABELS fuzz)
endforeach()

# One source with all of them, since reading the headers and linking take most of the time.
if(entries)
    file(CONFIGURE OUTPUT fuzzers.cpp @ONLY CONTENT [[
#include "tests/fuzz/fuzzers.hpp"
@includes@
postern::Fuzzers postern::all_fuzzers() { return {@entries@}; }
]])
    add_executable(replay replay.cpp ${CMAKE_CURRENT_BINARY_DIR}/fuzzers.cpp)
    target_link_libraries(replay PRIVATE cli)
endif()
