postern_component(certs policy OpenSSL::SSL)
postern_link(certs hogweed nettle gmp)
