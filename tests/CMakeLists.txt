pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)
find_path(OPENCL_LAYER_HEADERS CL/cl_layer.h REQUIRED)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC tessera_core PkgConfig::CMOCKA)
add_dependencies(test_support tessera-device)

# The ICD loader brings this in at run time, so it must not need a sanitizer's runtime.
add_library(fault_layer MODULE fault_layer.c)
set_target_properties(fault_layer PROPERTIES COMPILE_OPTIONS "-Wall;-Wextra" LINK_OPTIONS ""
  C_VISIBILITY_PRESET default)

set(TESSERA_TEST_CACHE "${PROJECT_BINARY_DIR}/test-cache" CACHE PATH "Where tests keep built kernels")

function(register_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set(environment
    "TESSERA=$<TARGET_FILE:tessera>"
    "TESSERA_MPI=${PROJECT_BINARY_DIR}/tessera-mpi"
    "TESSERA_TESTS=${CMAKE_CURRENT_SOURCE_DIR}"
    "TESSERA_SHARED=${PROJECT_SOURCE_DIR}/../shared"
    "TESSERA_CACHE_DIR=${TESSERA_TEST_CACHE}/tessera"
    # Compiling would otherwise take most of the time.
    "TESSERA_ALL_FEATURES=1"
    "TESSERA_WAIT_FOR_KERNELS=1"
    "POCL_WORK_GROUP_SPECIALIZATION=0"
    "GALLIVM_PERF=nopt"
    "POCL_CACHE_DIR=${TESSERA_TEST_CACHE}/pocl"
    "MESA_SHADER_CACHE_DIR=${TESSERA_TEST_CACHE}/mesa"
    "OCL_ICD_VENDORS=pocl.icd"
    "FAULT_LAYER=$<TARGET_FILE:fault_layer>"
    "LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/data/leaks.supp:print_suppressions=0"
    "TSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/data/races.supp:halt_on_error=1"
    "ASAN_OPTIONS=use_sigaltstack=0:allocator_may_return_null=1:intercept_tls_get_addr=0")
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

# Each C file of the folder is a test program, and each shell script a test.
function(register_folder folder library)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.c ${folder}/*.sh)
  foreach(file IN LISTS files)
    get_filename_component(name "${file}" NAME_WE)
    if(file MATCHES "sh$")
      register_test(${folder}.${name} bash "${file}")
    else()
      add_executable(test_${name} "${file}")
      target_link_libraries(test_${name} PRIVATE test_support ${library})
      register_test(${folder}.${name} test_${name})
    endif()
  endforeach()
endfunction()

register_folder(unit tessera_lab)
register_folder(cli "")
register_folder(python "")
register_folder(blender "")
add_custom_target(bundles ALL DEPENDS python-package blender-addon)
# For the linter and the compiler's warnings; cli.install builds them as a user does.
add_subdirectory(../docs/examples examples)
add_executable(bench_edit ../tools/bench_edit.c)
target_link_libraries(bench_edit PRIVATE Tessera::tessera m)
if(TARGET tessera_view)
  pkg_check_modules(X11 REQUIRED IMPORTED_TARGET x11)
  add_executable(drop_file drop_file.c)
  target_link_libraries(drop_file PRIVATE PkgConfig::X11)
  register_folder(view tessera_view)
  set_property(TEST view.controls APPEND PROPERTY ENVIRONMENT "DROP_FILE=$<TARGET_FILE:drop_file>")
endif()

# It judges where time went, so nothing else may compete for the cores.
set_tests_properties(cli.bottlenecks PROPERTIES RUN_SERIAL ON)

# These take minutes, most of them to compile, so tools/test.sh leaves them to CI.
set_tests_properties(cli.rusticl cli.oclgrind cli.fault_sweep cli.features cli.pbrt_scenes cli.photons
  cli.general_kernels unit.lamp_shapes unit.media unit.motion cli.lab cli.large_textures python.module
  cli.failures cli.cluster cli.vendors unit.repack view.devices
  python.wheel blender.addon PROPERTIES LABELS slow TIMEOUT 1800)
# CI has no room for this one. Run it after a change to the kernels.
set_tests_properties(cli.slow_pins PROPERTIES LABELS manual TIMEOUT 3600)

# The longest start first, so that no core idles at the end.
set_tests_properties(cli.rusticl cli.features cli.same_bits cli.fault_sweep cli.photons python.wheel
  view.devices cli.lab cli.failures cli.oclgrind blender.addon
  PROPERTIES COST 100)
