find_package(doctest REQUIRED)
add_library(test_main OBJECT main.cpp)
target_link_libraries(test_main PUBLIC doctest::doctest)

# tests/NAME holds the unit tests of the source folder NAME.
foreach(component base http policy certs masking audit grants proxy launcher cli)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${component}/*.cpp)
    if(sources)
        add_executable(${component}_tests ${sources})
        target_link_libraries(${component}_tests PRIVATE ${component} test_main)
        target_compile_definitions(${component}_tests PRIVATE POSTERN_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
        add_test(NAME ${component} COMMAND ${component}_tests)
        set_tests_properties(${component} PROPERTIES LABELS unit)
    endif()
endforeach()

add_subdirectory(e2e)
