# The library with all that it needs in one folder, for the Python package and the Blender add-on.
set(bundle_folder "${PROJECT_BINARY_DIR}/bundle")

add_library(bundled_library SHARED EXCLUDE_FROM_ALL $<TARGET_OBJECTS:tessera_core>)
target_link_libraries(bundled_library PRIVATE tessera_core)
target_link_options(bundled_library PRIVATE ${shared_link_options})
set_target_properties(bundled_library PROPERTIES OUTPUT_NAME tessera-bundled)
set(bundled_targets bundled_library)

foreach(helper IN LISTS helper_programs)
  get_target_property(sources ${helper} SOURCES)
  add_executable(bundled_${helper} EXCLUDE_FROM_ALL ${sources})
  set_target_properties(bundled_${helper} PROPERTIES OUTPUT_NAME ${helper})
  foreach(property INCLUDE_DIRECTORIES LINK_LIBRARIES LINK_OPTIONS)
    get_property(value TARGET ${helper} PROPERTY ${property})
    set_property(TARGET bundled_${helper} PROPERTY ${property} ${value})
  endforeach()
  list(APPEND bundled_targets bundled_${helper})
endforeach()

# Unlike RUNPATH, RPATH also holds for what the bundled libraries need in turn.
foreach(target IN LISTS bundled_targets)
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags,--strip-all)
  set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN"
    LIBRARY_OUTPUT_DIRECTORY "${bundle_folder}" RUNTIME_OUTPUT_DIRECTORY "${bundle_folder}")
endforeach()

# A copy of the Python sources in `source`, with the package's lib folder at `package`.
function(stage_python name source folder package)
  list(TRANSFORM ARGN REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE files)
  add_custom_target(${name} DEPENDS ${ARGN} VERBATIM
    COMMAND rm -rf "${folder}"
    COMMAND cp -rL "${PROJECT_SOURCE_DIR}/${source}" "${folder}"
    COMMAND find "${folder}" -name __pycache__ -prune -exec rm -r {} +
    COMMAND "${PROJECT_SOURCE_DIR}/tools/bundle.sh" "${folder}/${package}/lib" ${files})
endfunction()

stage_python(python-package src/python "${PROJECT_BINARY_DIR}/python" tessera ${bundled_targets})
if(SKBUILD)
  install(DIRECTORY "${PROJECT_BINARY_DIR}/python/tessera/lib" DESTINATION tessera
    USE_SOURCE_PERMISSIONS COMPONENT python)
endif()

# Blender has colour management of its own.
list(REMOVE_ITEM bundled_targets bundled_tessera-ocio)
stage_python(blender-addon src/blender "${bundle_folder}/blender" tessera ${bundled_targets})
string(REPLACE x86_64 x64 blender_processor "${CMAKE_SYSTEM_PROCESSOR}")
string(REPLACE aarch64 arm64 blender_processor "${blender_processor}")
configure_file("${CMAKE_CURRENT_LIST_DIR}/blender_manifest.toml.in" blender_manifest.toml @ONLY)
add_custom_command(TARGET blender-addon POST_BUILD VERBATIM
  COMMAND cp blender_manifest.toml "${bundle_folder}/blender"
  COMMAND sh -c "cd \"$1\" && exec \"$0\" -E tar cf \"$2\" --format=zip -- *"
          "${CMAKE_COMMAND}" "${bundle_folder}/blender" "${PROJECT_BINARY_DIR}/tessera-blender.zip")
