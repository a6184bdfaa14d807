postern_component(proxy policy http certs masking audit OpenSSL::SSL)
