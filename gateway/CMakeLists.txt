postern_component(gateway proxy secrets)
postern_link(gateway boost_json hogweed nettle gmp)
target_compile_definitions(gateway PRIVATE POSTERN_VERSION="${PROJECT_VERSION}")
