postern_component(policy base)
postern_link(policy boost_json re2 yaml-cpp yaml psl idn2 unistring)

include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
file(GLOB presets CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/configs/presets/*.yaml)
postern_embed(policy preset_files ${presets})
