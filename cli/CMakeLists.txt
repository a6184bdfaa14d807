postern_component(cli run)
postern_link(cli boost_json)
target_compile_definitions(cli PRIVATE POSTERN_VERSION="${PROJECT_VERSION}" POSTERN_DESCRIPTION="${PROJECT_DESCRIPTION}")

add_executable(postern main.cpp)
target_link_libraries(postern PRIVATE cli)
set_target_properties(postern PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
