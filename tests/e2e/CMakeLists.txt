# The system's Python, not the first on PATH: pytest and its helpers come from the distribution.
set(POSTERN_PYTHON /usr/bin/python3 CACHE FILEPATH "The Python that runs the end-to-end tests")

# Each file makes its own namespaces, so files can run side by side.
function(postern_e2e_test name file marker label)
    add_test(NAME ${name} ${ARGN}
             COMMAND ${POSTERN_PYTHON} -B -m pytest -q ${file} -m ${marker} --postern=$<TARGET_FILE:postern>)
    set_tests_properties(${name} PROPERTIES LABELS ${label} TIMEOUT 900)
endfunction()

file(GLOB files CONFIGURE_DEPENDS test_*.py)
foreach(file ${files})
    string(REGEX REPLACE ".*/test_(.*)\\.py" "\\1" name ${file})
    file(STRINGS ${file} all_slow REGEX "^pytestmark = .*mark\\.slow")
    file(STRINGS ${file} some_slow REGEX "mark\\.slow")
    if(NOT all_slow)
        postern_e2e_test(e2e.${name} ${file} "not slow" e2e)
    endif()
    if(some_slow)
        postern_e2e_test(slow.${name} ${file} slow slow CONFIGURATIONS slow) # only with `ctest -C slow`
    endif()
endforeach()
