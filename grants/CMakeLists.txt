postern_component(grants policy OpenSSL::Crypto)
