option(POSTERN_UNIT_TESTS "Build the unit tests and the fuzzers' replay" ON)

# Optimising the tests' own code takes longer than running it.
if(NOT POSTERN_SANITIZERS)
    add_compile_options(-O0 -Wp,-U_FORTIFY_SOURCE)
endif()

add_subdirectory(e2e)
add_subdirectory(fuzz)
if(NOT POSTERN_UNIT_TESTS)
    return()
endif()

find_package(doctest REQUIRED)
add_library(test_main OBJECT main.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest)

# tests/NAME holds the unit tests of the source folder NAME.
foreach(component base policy certs audit http masking proxy launcher secrets gateway run cli)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${component}/*.cpp)
    if(sources)
        add_executable(${component}_tests ${sources})
        target_link_libraries(${component}_tests PRIVATE ${component} test_main)
        target_compile_definitions(${component}_tests PRIVATE POSTERN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
        add_test(NAME ${component} COMMAND ${component}_tests)
        set_tests_properties(${component} PROPERTIES LABELS unit)
    endif()
endforeach()
postern_link(masking_tests brotlienc brotlicommon)
