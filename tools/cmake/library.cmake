# libtessera, as Tessera::tessera (shared) and Tessera::static.
set(public_headers "${PROJECT_SOURCE_DIR}/src/include")

# It is never unloaded, as a thread that is stuck in a driver may yet return into it.
add_library(tessera_shared SHARED $<TARGET_OBJECTS:tessera_core>)
target_link_libraries(tessera_shared PRIVATE tessera_core)
target_include_directories(tessera_shared INTERFACE "${public_headers}")
set(shared_link_options
  "LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map" LINKER:--gc-sections LINKER:-z,nodelete)
target_link_options(tessera_shared PRIVATE ${shared_link_options})
set_target_properties(tessera_shared PROPERTIES OUTPUT_NAME tessera VERSION ${PROJECT_VERSION} SOVERSION 0)
add_dependencies(tessera_shared tessera-denoise tessera-device)
add_library(Tessera::tessera ALIAS tessera_shared)

# One object in which all but the public names are local, so that none clashes with a program's.
# That takes GNU ld: lld 14 cannot dissolve C++'s section groups.
set(static_library "${PROJECT_BINARY_DIR}/libtessera.a")
add_custom_command(OUTPUT "${static_library}" DEPENDS tessera_core VERBATIM
  COMMAND "${CMAKE_C_COMPILER}" -fuse-ld=bfd -r -nostdlib -o libtessera.o
          -Wl,--force-group-allocation,--whole-archive $<TARGET_FILE:tessera_core>
  COMMAND "${CMAKE_OBJCOPY}" --wildcard --keep-global-symbol=tessera_* libtessera.o
  COMMAND "${CMAKE_AR}" rcs "${static_library}" libtessera.o)
add_custom_target(tessera_archive ALL DEPENDS "${static_library}")
add_library(tessera_static INTERFACE)
add_dependencies(tessera_static tessera_archive tessera-denoise tessera-device)
target_include_directories(tessera_static INTERFACE "${public_headers}")
target_link_libraries(tessera_static INTERFACE "${static_library}" ${dependency_flags})
add_library(Tessera::static ALIAS tessera_static)
