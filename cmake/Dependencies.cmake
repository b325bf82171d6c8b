# Everything is header-only or linked statically, so that what is built needs no library but libc.
add_library(layerscope_dependencies INTERFACE)

set(missing "")
foreach(pair fmt/core.h=libfmt-dev CLI/CLI.hpp=libcli11-dev rapidjson/document.h=rapidjson-dev
             protozero/pbf_reader.hpp=libprotozero-dev sqlite3.h=libsqlite3-dev zlib.h=zlib1g-dev
             utf8.h=libutfcpp-dev utf8proc.h=libutf8proc-dev ini.h=libinih-dev yaml.h=libyaml-dev)
  string(REPLACE "=" ";" pair "${pair}")
  list(GET pair 0 header)
  list(GET pair 1 package)
  find_path(INCLUDE_${package} ${header})
  if(INCLUDE_${package})
    target_include_directories(layerscope_dependencies SYSTEM INTERFACE "${INCLUDE_${package}}")
  else()
    string(APPEND missing " ${package}")
  endif()
endforeach()
if(missing)
  message(FATAL_ERROR "Libraries are missing. On Debian or Ubuntu:\n  sudo apt-get install${missing}")
endif()

# STATIC_LIBRARIES names a folder of them for another processor.
foreach(name sqlite3 z utf8proc inih yaml)
  find_library(LIBRARY_${name} NAMES lib${name}.a ${name} HINTS ${STATIC_LIBRARIES} REQUIRED)
  target_link_libraries(layerscope_dependencies INTERFACE "${LIBRARY_${name}}")
endforeach()
find_package(Threads REQUIRED)
target_link_libraries(layerscope_dependencies INTERFACE Threads::Threads ${CMAKE_DL_LIBS} m)
target_link_options(layerscope_dependencies INTERFACE -static-libstdc++ -static-libgcc -Wl,--exclude-libs,ALL)
