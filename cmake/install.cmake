include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/hearsay)
function(install_library name)
  install(TARGETS ${ARGN} EXPORT ${name} COMPONENT dev INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${name} NAMESPACE hearsay:: DESTINATION ${package_dir} COMPONENT dev)
endfunction()

install_library(stats hearsay_core hearsay_stats)
if(HEARSAY_NODE)
  install_library(node hearsay_wire hearsay_protocols hearsay_node)
endif()
install(DIRECTORY include/hearsay TYPE INCLUDE COMPONENT dev)
write_basic_package_version_file(hearsay-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/hearsay-config.cmake ${PROJECT_BINARY_DIR}/hearsay-config-version.cmake
        DESTINATION ${package_dir} COMPONENT dev)

if(NOT HEARSAY_PROGRAM)
  return()
endif()

add_custom_command(TARGET hearsay POST_BUILD BYPRODUCTS hearsay.1 hearsay.bash
                   COMMAND hearsay man > hearsay.1 COMMAND hearsay completion bash > hearsay.bash)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME program)
install(TARGETS hearsay)
install(FILES ${PROJECT_BINARY_DIR}/hearsay.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/hearsay.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME hearsay)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs examples scenarios TYPE DOC)

# These name /usr/bin and /etc, so only the Debian package has them.
install(FILES packaging/debian/hearsay.service DESTINATION /lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)
install(FILES packaging/debian/hearsay.toml DESTINATION /etc/hearsay COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The hearsay project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL program service)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "One small agent runs on each machine, and any of them answers for the whole fleet.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "adduser, init-system-helpers")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
foreach(file conffiles postinst prerm postrm)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${PROJECT_SOURCE_DIR}/packaging/debian/${file})
endforeach()
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
include(CPack)
