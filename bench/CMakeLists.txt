file(GLOB sources CONFIGURE_DEPENDS load/*.cpp)
add_executable(bench_load EXCLUDE_FROM_ALL ${sources})
target_link_libraries(bench_load PRIVATE base OpenSSL::SSL)
postern_link(bench_load nghttp2)
set_target_properties(bench_load PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})

add_executable(bench_verdicts EXCLUDE_FROM_ALL verdicts.cpp)
target_link_libraries(bench_verdicts PRIVATE policy)
set_target_properties(bench_verdicts PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
