postern_component(certs policy OpenSSL::SSL)
postern_link(certs hogweed nettle gmp)
# Nettle and OpenSSL both declare ASN1_BOOLEAN and its like.
set_source_files_properties(der.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
