# Makes a static library of the sources in this folder and below, less those of a folder with a CMakeLists.txt of its
# own. The arguments are the targets it depends on.
function(postern_component name)
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
    list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
    file(GLOB nested RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
    foreach(file ${nested})
        get_filename_component(folder ${file} DIRECTORY)
        list(FILTER sources EXCLUDE REGEX "/${name}/${folder}/")
    endforeach()
    add_library(${name} STATIC ${sources})
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
    target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()
