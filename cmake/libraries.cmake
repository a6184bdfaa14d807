# Each shared library adds about 0.15 ms to every launch. packaging/linked-libraries.md has the three ways.
# OpenSSL always stays shared: its security updates must not wait for a rebuild.
set(POSTERN_LINKING static CACHE STRING "static, portable (LGPL libraries stay shared) or shared")
if(POSTERN_LINKING STREQUAL portable)
    set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
    set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib/postern")
    add_link_options(-static-libstdc++ LINKER:--disable-new-dtags) # so that the path holds for libidn2's needs too
elseif(POSTERN_LINKING STREQUAL static AND NOT POSTERN_SANITIZERS)
    add_link_options(-static-libstdc++ -static-libgcc)
endif()

find_package(Boost 1.81 REQUIRED CONFIG)
find_package(OpenSSL 3.0 REQUIRED)
find_package(Threads REQUIRED)

# Links `target` to the system libraries named, as in postern_link(policy yaml-cpp idn2).
function(postern_link target)
    foreach(name ${ARGN})
        set(CMAKE_FIND_LIBRARY_SUFFIXES .a .so)
        if(POSTERN_LINKING STREQUAL shared OR (POSTERN_LINKING STREQUAL portable AND name MATCHES "idn2|unistring"))
            set(CMAKE_FIND_LIBRARY_SUFFIXES .so)
        endif()
        find_library(POSTERN_LIBRARY_${name} ${name} REQUIRED)
        target_link_libraries(${target} PRIVATE ${POSTERN_LIBRARY_${name}})
    endforeach()
endfunction()
