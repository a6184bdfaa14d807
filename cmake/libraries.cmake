# Each shared library adds about 0.15 ms to every launch, so the small ones are linked in.
# OpenSSL stays shared: its security updates must not wait for a rebuild.
option(POSTERN_STATIC_LIBRARIES "Link the small libraries in, where the system has their archives" ON)

find_package(Boost 1.81 REQUIRED CONFIG)
find_package(OpenSSL 3.0 REQUIRED)
find_package(Threads REQUIRED)

# Links `target` to the system libraries named, as in postern_link(policy yaml-cpp idn2).
function(postern_link target)
    if(POSTERN_STATIC_LIBRARIES)
        set(CMAKE_FIND_LIBRARY_SUFFIXES .a .so)
    endif()
    foreach(name ${ARGN})
        find_library(POSTERN_LIBRARY_${name} ${name} REQUIRED)
        target_link_libraries(${target} PRIVATE ${POSTERN_LIBRARY_${name}})
    endforeach()
endfunction()
