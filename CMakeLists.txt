cmake_minimum_required(VERSION 3.22)
project(postern VERSION 0.2.0 LANGUAGES CXX
        DESCRIPTION "Runs a command behind a filtering egress proxy that masks its secrets")

include(cmake/compiler.cmake)
include(cmake/libraries.cmake)
include(cmake/component.cmake)

# Lowest first. Each folder is a library that links only what it may depend on.
foreach(component base policy certs audit proxy/http proxy/masking proxy launcher secrets gateway run cli)
    add_subdirectory(${component})
endforeach()

add_subdirectory(bench)
add_subdirectory(packaging)

include(CTest)
if(BUILD_TESTING)
    add_subdirectory(tests)
endif()
