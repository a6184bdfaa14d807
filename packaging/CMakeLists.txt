# What `cmake --install` and the Debian package hold.
include(GNUInstallDirs)
set(data ${CMAKE_INSTALL_DATADIR}/postern)

install(TARGETS postern)
install(DIRECTORY ../configs/ DESTINATION ${data} USE_SOURCE_PERMISSIONS
        PATTERN presets EXCLUDE PATTERN __pycache__ EXCLUDE)
install(DIRECTORY ../docs DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(FILES ../README.md ../CHANGELOG.md ../CONTRIBUTING.md ../SECURITY.md linked-libraries.md
        DESTINATION ${CMAKE_INSTALL_DOCDIR})
# The pages link to ../configs.
file(RELATIVE_PATH to_data ${CMAKE_INSTALL_FULL_DOCDIR} ${CMAKE_INSTALL_FULL_DATADIR}/postern)
file(CREATE_LINK ${to_data} ${CMAKE_CURRENT_BINARY_DIR}/configs SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/configs DESTINATION ${CMAKE_INSTALL_DOCDIR})

# Unlike CPack's own `package`, this does not wait for the tests to be built.
add_custom_target(deb COMMAND ${CMAKE_CPACK_COMMAND} WORKING_DIRECTORY ${CMAKE_BINARY_DIR})

# The binary writes these from its own options, so they cannot fall behind.
function(postern_generate kind destination file)
    add_custom_command(OUTPUT ${file} DEPENDS postern COMMAND postern generate ${kind} ${ARGN} > ${file})
    add_custom_target(generate_${kind} ALL DEPENDS ${file})
    add_dependencies(deb generate_${kind})
    install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${file} DESTINATION ${destination})
endfunction()
postern_generate(man ${CMAKE_INSTALL_MANDIR}/man1 postern.1.gz | gzip -9n)
postern_generate(bash ${CMAKE_INSTALL_DATADIR}/bash-completion/completions postern.bash)
postern_generate(zsh ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions _postern)
postern_generate(fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d postern.fish)

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The postern project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "sandbox with a filtering egress proxy that masks secrets")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "postern runs a command so that it reaches only the hosts you name, uses API
keys that it cannot read, and leaves a log of where it went. It needs neither
root nor a daemon.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS python3) # for the example reviewer
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${CMAKE_CURRENT_SOURCE_DIR}/postinst ${CMAKE_CURRENT_SOURCE_DIR}/prerm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
