# The Python behind `run` travels inside the executable, as an archive that any interpreter can start.
# Its package has a name of its own, so that it never meets an installed layerscope.
set(driver_package "${PROJECT_SOURCE_DIR}/python/layerscope")
set(driver_stage "${PROJECT_BINARY_DIR}/driver")
set(driver_archive "${PROJECT_BINARY_DIR}/driver.zip")
file(GLOB_RECURSE driver_sources CONFIGURE_DEPENDS "${driver_package}/driver/*.py")
set(copy_driver_sources)
foreach(folder "" /metrics /quantization /rewrites)
  file(GLOB own_sources "${driver_package}/driver${folder}/*.py")
  list(APPEND copy_driver_sources COMMAND "${CMAKE_COMMAND}" -E make_directory layerscope_child/driver${folder}
       COMMAND "${CMAKE_COMMAND}" -E copy ${own_sources} layerscope_child/driver${folder})
endforeach()
file(CONFIGURE OUTPUT "${driver_stage}/__main__.py" CONTENT
     "import sys\nfrom layerscope_child.driver.main import main\nsys.exit(main(*sys.argv[1:]))\n")
file(CONFIGURE OUTPUT "${driver_stage}/layerscope_child/__init__.py" CONTENT "")
add_custom_command(
  OUTPUT "${driver_archive}"
  COMMAND "${CMAKE_COMMAND}" -E rm -rf layerscope_child/driver
  ${copy_driver_sources}
  COMMAND "${CMAKE_COMMAND}" -E copy "${driver_package}/profiler.py" layerscope_child
  COMMAND "${CMAKE_COMMAND}" -E tar cf "${driver_archive}" --format=zip "--mtime=2000-01-01" __main__.py layerscope_child
  WORKING_DIRECTORY "${driver_stage}"
  DEPENDS ${driver_sources} "${driver_package}/profiler.py" "${driver_stage}/__main__.py"
  VERBATIM)
layerscope_embed(driver_archive "${driver_archive}")

# The header-only profiler. In a wheel it goes with the data, and so beside the command's bin folder.
include(CMakePackageConfigHelpers)
write_basic_package_version_file("${PROJECT_BINARY_DIR}/LayerscopeConfigVersion.cmake"
                                 COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
set(profiler_prefix ".")
if(SKBUILD_DATA_DIR)
  set(profiler_prefix "${SKBUILD_DATA_DIR}")
endif()
install(FILES "${PROJECT_SOURCE_DIR}/include/layerscope/profiler.hpp" DESTINATION "${profiler_prefix}/include/layerscope")
install(FILES "${PROJECT_SOURCE_DIR}/cmake/LayerscopeConfig.cmake" "${PROJECT_BINARY_DIR}/LayerscopeConfigVersion.cmake"
        DESTINATION "${profiler_prefix}/share/cmake/Layerscope")
