cmake_minimum_required(VERSION 3.18)
project(TesseraExamples LANGUAGES C)
set(CMAKE_C_STANDARD 99)

set(TESSERA_GIT_URL "" CACHE STRING "Build Tessera from this repository, instead of finding it")
if(TESSERA_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(Tessera GIT_REPOSITORY "${TESSERA_GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(Tessera)
elseif(NOT TARGET Tessera::tessera)
  find_package(Tessera 0.1 REQUIRED)
endif()

add_executable(render_file render_file.c)
target_link_libraries(render_file PRIVATE Tessera::tessera)

add_executable(pyramid pyramid.c)
target_link_libraries(pyramid PRIVATE Tessera::tessera)
