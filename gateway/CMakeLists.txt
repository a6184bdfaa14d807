postern_component(gateway proxy secrets)
postern_link(gateway boost_json)
target_compile_definitions(gateway PRIVATE POSTERN_VERSION="${PROJECT_VERSION}")
