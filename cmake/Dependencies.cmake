# Everything is header-only or linked statically, so that what is built needs no library but libc.
add_library(layerscope_dependencies INTERFACE)

# Prefixes that come before the system's. tooling/libraries.py fills them.
set(LAYERSCOPE_LIBRARIES "$ENV{LAYERSCOPE_LIBRARIES}" CACHE STRING "Prefixes with the libraries that were fetched")
list(PREPEND CMAKE_PREFIX_PATH ${LAYERSCOPE_LIBRARIES})

foreach(header fmt/core.h CLI/CLI.hpp rapidjson/document.h protozero/pbf_reader.hpp sqlite3.h zlib.h utf8.h
               utf8proc.h ini.h yaml.h)
  string(MAKE_C_IDENTIFIER "INCLUDE_${header}" folder)
  find_path(${folder} ${header})
  if(NOT ${folder})
    message(FATAL_ERROR "${header} is missing. `pip install .` fetches what it needs: see docs/install.md.")
  endif()
  target_include_directories(layerscope_dependencies SYSTEM INTERFACE "${${folder}}")
endforeach()

foreach(name sqlite3 z utf8proc inih yaml)
  find_library(LIBRARY_${name} NAMES lib${name}.a ${name} REQUIRED)
  target_link_libraries(layerscope_dependencies INTERFACE "${LIBRARY_${name}}")
endforeach()
find_package(Threads REQUIRED)
target_link_libraries(layerscope_dependencies INTERFACE Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_options(layerscope_dependencies INTERFACE -static-libstdc++ -static-libgcc)
# A sanitizer's allocator must stay visible, or libc would allocate with its own what the program then frees.
if(NOT LAYERSCOPE_FUZZ)
  target_link_options(layerscope_dependencies INTERFACE -Wl,--exclude-libs,ALL)
endif()
