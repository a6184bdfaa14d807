postern_component(run gateway)
postern_link(run boost_json)
include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
postern_embed(run routine_probe_files ${PROJECT_SOURCE_DIR}/configs/routine-probes.txt)
