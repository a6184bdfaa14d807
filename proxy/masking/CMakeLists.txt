postern_component(masking policy http)
postern_link(masking z zstd brotlidec brotlicommon boost_json boost_url pugixml sodium fmt)
