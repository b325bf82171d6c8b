cmake_minimum_required(VERSION 3.22)
file(STRINGS pyproject.toml version REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" version "${version}")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS pyproject.toml)
project(layerscope VERSION ${version} LANGUAGES C CXX)

option(LAYERSCOPE_PYTHON "Build the Python module" OFF)
option(LAYERSCOPE_TESTS "Build the C++ unit tests" OFF)
option(LAYERSCOPE_FUZZ "Build the fuzzer, and everything with ASan and UBSan. Needs Clang" OFF)
set(LAYERSCOPE_RECORDER "" CACHE FILEPATH "A recorder library built elsewhere, to embed instead of building one")
option(LAYERSCOPE_UNITY "Compile each folder as one unit, which is several times quicker from scratch" ON)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

if(LAYERSCOPE_FUZZ)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
                      -gline-tables-only -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
  # RapidJSON 1.1.0 adds to a null pointer before it first allocates a stack.
  set_source_files_properties(src/read/json.cpp src/base/json_writer.cpp
                              PROPERTIES COMPILE_OPTIONS -fno-sanitize=pointer-overflow)
endif()

include(cmake/Dependencies.cmake)
include(cmake/Embed.cmake)

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS
     src/base/*.cpp src/model/*.cpp src/tensorrt/*.cpp src/read/*.cpp src/analyze/*.cpp src/present/*.cpp
     src/measure/*.cpp src/api/*.cpp)
file(GLOB program_sources CONFIGURE_DEPENDS src/cli/*.cpp)

add_library(layerscope_core OBJECT ${core_sources})
target_include_directories(layerscope_core PUBLIC src)
target_compile_definitions(layerscope_core PUBLIC LAYERSCOPE_VERSION="${PROJECT_VERSION}")
target_compile_options(layerscope_core PUBLIC -Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  # Clang reports libstdc++ 12's own stable_sort, and refuses an unused template in RapidJSON 1.1.0.
  target_compile_options(layerscope_core PUBLIC -Wno-deprecated-declarations -fdelayed-template-parsing
                                                -Wno-delayed-template-parsing-in-cxx20)
endif()
target_link_libraries(layerscope_core PUBLIC layerscope_dependencies)

set_target_properties(layerscope_core PROPERTIES UNITY_BUILD ${LAYERSCOPE_UNITY} UNITY_BUILD_MODE GROUP)
list(FILTER core_sources EXCLUDE REGEX "/base/format.cpp$") # it alone compiles fmt
foreach(source IN LISTS core_sources)
  file(RELATIVE_PATH folder "${PROJECT_SOURCE_DIR}/src" "${source}/..")
  string(MAKE_C_IDENTIFIER "${folder}" folder)
  set_source_files_properties("${source}" PROPERTIES UNITY_GROUP "${folder}")
endforeach()

# Parsing these takes a second in each unit. clang-tidy cannot read GCC's precompiled headers.
if(NOT CMAKE_EXPORT_COMPILE_COMMANDS)
  target_precompile_headers(layerscope_core PRIVATE <algorithm> <array> <cmath> <filesystem> <functional> <map> <memory>
                            <optional> <set> <span> <string> <unordered_map> <unordered_set> <vector>)
endif()

add_executable(layerscope ${program_sources})
target_link_libraries(layerscope PRIVATE layerscope_core)
set_target_properties(layerscope PROPERTIES UNITY_BUILD ${LAYERSCOPE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
if(SKBUILD)
  install(TARGETS layerscope DESTINATION "${SKBUILD_SCRIPTS_DIR}")
else()
  install(TARGETS layerscope DESTINATION bin)
endif()

if(LAYERSCOPE_RECORDER)
  layerscope_embed(recorder_library "${LAYERSCOPE_RECORDER}")
else()
  add_subdirectory(src/record)
endif()
add_subdirectory(web)
include(cmake/Driver.cmake)

if(LAYERSCOPE_PYTHON)
  add_subdirectory(python)
endif()

if(LAYERSCOPE_TESTS)
  find_package(GTest QUIET)
endif()
if(LAYERSCOPE_TESTS AND GTest_FOUND)
  file(GLOB unit_sources CONFIGURE_DEPENDS tests/unit/*.cpp)
  add_executable(unit_tests EXCLUDE_FROM_ALL ${unit_sources})
  target_link_libraries(unit_tests PRIVATE layerscope_core GTest::gtest_main)
  target_compile_definitions(unit_tests PRIVATE LAYERSCOPE_TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")
  set_target_properties(unit_tests PROPERTIES UNITY_BUILD ${LAYERSCOPE_UNITY} UNITY_BUILD_BATCH_SIZE 0)
endif()

if(LAYERSCOPE_FUZZ)
  add_executable(fuzz_readers fuzz/fuzz_readers.cpp)
  target_link_libraries(fuzz_readers PRIVATE layerscope_core)
  target_link_options(fuzz_readers PRIVATE -fsanitize=fuzzer)
endif()
