postern_component(masking policy http)
postern_link(masking nettle z zstd brotlidec brotlicommon boost_url fmt)
