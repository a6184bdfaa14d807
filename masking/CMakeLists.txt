postern_component(masking policy http OpenSSL::Crypto)
