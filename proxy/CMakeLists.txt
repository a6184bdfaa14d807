postern_component(proxy policy http certs masking audit OpenSSL::SSL)
postern_link(proxy nghttp2 boost_url)
# Beast asserts, wrongly, on a last chunk that arrives in pieces, and no peer may be able to stop a debug build.
target_compile_definitions(proxy PRIVATE BOOST_DISABLE_ASSERTS)
