postern_component(launcher base)
postern_link(launcher boost_json)

include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
postern_embed(launcher home_list_files ${PROJECT_SOURCE_DIR}/configs/home.txt)
postern_embed(launcher protection_lists ${PROJECT_SOURCE_DIR}/configs/git-settings.txt
              ${PROJECT_SOURCE_DIR}/configs/protected-files.txt)
