# What `cmake --install` and CPack's .deb hold. docs/install.md lists it.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS wai-certify)
install(DIRECTORY docs/ TYPE DOC)
install(FILES LICENSE TYPE DOC RENAME copyright)

# The program prints both from its own definition of the command line, so it must be able to run.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_command(OUTPUT wai-certify.1 wai-certify.bash
    COMMAND wai-certify --man-page > wai-certify.1
    COMMAND wai-certify --bash-completion > wai-certify.bash
    DEPENDS wai-certify
    COMMENT "Writing the man page and the bash completion")
  add_custom_target(manual ALL DEPENDS wai-certify.1 wai-certify.bash)
  install(FILES ${PROJECT_BINARY_DIR}/wai-certify.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${PROJECT_BINARY_DIR}/wai-certify.bash RENAME wai-certify
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()

# The library, as find_package(wai-certify) and the target wai::certify.
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/wai-certify)
add_library(wai::certify ALIAS wai_certify)
set_target_properties(wai_certify PROPERTIES EXPORT_NAME certify)
install(TARGETS wai_certify EXPORT wai-certify-targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY certifier/include/ TYPE INCLUDE)
install(EXPORT wai-certify-targets NAMESPACE wai:: DESTINATION ${package_folder})
write_basic_package_version_file(wai-certify-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/wai-certify-config.cmake
              ${PROJECT_BINARY_DIR}/wai-certify-config-version.cmake
        DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The wai-certify project")
  string(CONCAT CPACK_PACKAGE_DESCRIPTION
    "It bounds every intermediate value of an integer neural network, writes and\n"
    "checks canonical certificates, and audits claims about hardware. The package\n"
    "also holds the static library, which links against the suggested packages.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
      OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libfmt-dev, libsimdjson-dev, libssl-dev")
  include(CPack)
endif()
