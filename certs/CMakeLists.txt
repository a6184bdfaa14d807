postern_component(certs policy OpenSSL::SSL)
include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
postern_embed(certs jdk_list_files ${PROJECT_SOURCE_DIR}/configs/jdks.txt)
