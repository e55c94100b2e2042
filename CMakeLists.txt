cmake_minimum_required(VERSION 3.18)
project(Tessera VERSION 0.1.0 LANGUAGES C)

option(TESSERA_VIEWER "Build the viewer, if SDL2 is found" ON)
option(TESSERA_DRACO "Read Draco-compressed meshes, if Draco is found" ON)
option(TESSERA_MESHOPT "Read meshopt-compressed meshes, if meshoptimizer is found" ON)
option(TESSERA_FUZZER "Build the libFuzzer target; see tools/fuzz.sh" OFF)
option(TESSERA_TESTS "Build the tests" OFF)
option(TESSERA_WARNINGS_AS_ERRORS "Treat compiler warnings as errors" OFF)
set(TESSERA_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# Tables that the host computes reach the film, so the compiler must not fuse their operations.
add_compile_options(-ffp-contract=off -fno-math-errno -Wall -Wextra -Wshadow -Wvla -Wformat=2
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>"
  $<$<C_COMPILER_ID:GNU>:-Wno-format-truncation>
  $<$<BOOL:${TESSERA_WARNINGS_AS_ERRORS}>:-Werror>)
add_compile_definitions(_GNU_SOURCE TESSERA_VERSION="${PROJECT_VERSION}")
if(TESSERA_SANITIZE)
  add_compile_options(-fsanitize=${TESSERA_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer -g)
  add_link_options(-fsanitize=${TESSERA_SANITIZE})
endif()

find_package(OpenCL REQUIRED)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET jansson libturbojpeg libwebp libxxhash OpenEXR spng stb)
pkg_check_modules(POPT REQUIRED IMPORTED_TARGET popt)

# Compiles the files under `folder` into `<table>.c`, which defines a table of that name.
function(embed_files table folder)
  file(GLOB_RECURSE paths CONFIGURE_DEPENDS "${folder}/*")
  file(GLOB_RECURSE names RELATIVE "${folder}" "${folder}/*")
  string(REPLACE ";" "," names "${names}")
  set(script "${PROJECT_SOURCE_DIR}/tools/embed.cmake")
  add_custom_command(OUTPUT ${table}.c DEPENDS ${paths} "${script}" VERBATIM
    COMMAND "${CMAKE_COMMAND}" "-DROOT=${folder}" "-DFILES=${names}" -DNAME=${table}
            -DOUTPUT=${table}.c -P "${script}")
endfunction()

function(layer_sources variable)
  list(TRANSFORM ARGN REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0/*.c")
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

embed_files(embedded_kernel_files "${PROJECT_SOURCE_DIR}/cl")
layer_sources(core_sources base image trace scene film bvh device sched import pack render)
add_library(tessera_core STATIC ${core_sources} embedded_kernel_files.c)
target_include_directories(tessera_core PUBLIC src cl)
target_link_libraries(tessera_core PUBLIC OpenCL::OpenCL Threads::Threads PkgConfig::LIBRARIES m)

if(TESSERA_DRACO)
  pkg_check_modules(DRACO IMPORTED_TARGET draco)
endif()
if(TESSERA_DRACO AND DRACO_FOUND)
  enable_language(CXX)
  target_sources(tessera_core PRIVATE src/import/draco_mesh.cpp)
  target_compile_definitions(tessera_core PUBLIC TESSERA_HAS_DRACO)
  target_link_libraries(tessera_core PRIVATE PkgConfig::DRACO)
endif()
if(TESSERA_MESHOPT)
  find_package(meshoptimizer CONFIG QUIET)
endif()
if(TESSERA_MESHOPT AND meshoptimizer_FOUND)
  target_compile_definitions(tessera_core PUBLIC TESSERA_HAS_MESHOPT)
  target_link_libraries(tessera_core PUBLIC meshoptimizer::meshoptimizer)
endif()

# The lab quotes its own source.
embed_files(embedded_lab_files "${PROJECT_SOURCE_DIR}/src/lab/experiments")
layer_sources(lab_sources lab lab/experiments)
add_library(tessera_lab STATIC ${lab_sources} embedded_lab_files.c)
target_link_libraries(tessera_lab PUBLIC tessera_core)

layer_sources(cli_sources cli)
add_executable(tessera ${cli_sources})
target_link_libraries(tessera PRIVATE tessera_lab tessera_core PkgConfig::POPT)

if(TESSERA_VIEWER)
  pkg_check_modules(SDL IMPORTED_TARGET sdl2>=2.0.18)
endif()
if(TESSERA_VIEWER AND SDL_FOUND)
  layer_sources(view_sources view)
  add_library(tessera_view STATIC ${view_sources})
  target_compile_definitions(tessera_view PUBLIC TESSERA_HAS_VIEWER)
  target_link_libraries(tessera_view PUBLIC tessera_core PRIVATE PkgConfig::SDL)
  target_link_libraries(tessera PRIVATE tessera_view)
endif()

if(TESSERA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

if(TESSERA_FUZZER)
  add_executable(fuzz tests/fuzz/target.c)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
  target_link_libraries(fuzz PRIVATE tessera_core)
endif()
