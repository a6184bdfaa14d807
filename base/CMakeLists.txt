postern_component(base Boost::headers Threads::Threads OpenSSL::Crypto)
postern_link(base fmt)

# Debian has fmt only as a shared library, which would load libstdc++ and libm too: 1.5 ms on every launch.
if(NOT POSTERN_LIBRARY_fmt MATCHES "\\.a$")
    target_compile_definitions(base PUBLIC $<$<CONFIG:Release>:FMT_HEADER_ONLY>)
endif()
