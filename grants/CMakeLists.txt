postern_component(grants policy certs)
postern_link(grants boost_json hogweed nettle gmp)
