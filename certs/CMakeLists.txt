postern_component(certs policy OpenSSL::SSL)
