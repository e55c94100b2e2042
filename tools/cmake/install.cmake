# What `cmake --install` installs, and the Debian packages that `cpack` makes of it.
include(CMakePackageConfigHelpers)
set(summary "A path tracer that puts every OpenCL device to work on one frame")
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME main)

install(TARGETS tessera ${helper_programs} tessera_shared)
install(FILES "${static_library}" TYPE LIB)
install(FILES src/include/tessera.h TYPE INCLUDE)
install(PROGRAMS tools/install_denoiser.sh DESTINATION ${CMAKE_INSTALL_DATADIR}/tessera)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/tessera)
install(DIRECTORY docs assets DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/tessera)
if(TARGET tessera-mpi)
  install(TARGETS tessera-mpi COMPONENT mpi)
endif()

add_executable(tessera-describe src/cli/describe/main.c)
target_link_libraries(tessera-describe PRIVATE tessera_cli)
add_custom_command(OUTPUT tessera.1 tessera.bash DEPENDS tessera-describe
  COMMAND tessera-describe man > tessera.1
  COMMAND tessera-describe bash > tessera.bash)
add_custom_target(tessera_help ALL DEPENDS tessera.1 tessera.bash)
install(FILES "${PROJECT_BINARY_DIR}/tessera.1" DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES "${PROJECT_BINARY_DIR}/tessera.bash" RENAME tessera
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)

# Both find the rest from where they are, so an installed tree can be moved.
list(JOIN dependency_flags " " dependency_text)
file(RELATIVE_PATH headers_from_libraries "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
configure_file(tools/cmake/tessera.pc.in tessera.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/tessera.pc" DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Tessera)
configure_package_config_file(tools/cmake/TesseraConfig.cmake.in package/TesseraConfig.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(package/TesseraConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(DIRECTORY "${PROJECT_BINARY_DIR}/package/" DESTINATION ${package_folder})

# tessera-mpi is a package of its own, so that the rest need not bring in Open MPI.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Tessera project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "${summary}")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_MAIN_PACKAGE_NAME tessera)
set(CPACK_DEBIAN_MAIN_DESCRIPTION "The command line, the viewer, and the C library with its header.")
set(CPACK_DEBIAN_MAIN_PACKAGE_DEPENDS "pocl-opencl-icd | opencl-icd")
set(CPACK_DEBIAN_MPI_PACKAGE_NAME tessera-mpi)
set(CPACK_DEBIAN_MPI_DESCRIPTION "Rendering one frame on several machines.")
set(CPACK_DEBIAN_MPI_PACKAGE_DEPENDS "tessera (= ${PROJECT_VERSION}), openmpi-bin")
include(CPack)
