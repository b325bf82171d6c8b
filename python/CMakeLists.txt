find_package(Python 3.8 REQUIRED COMPONENTS Interpreter Development.Module OPTIONAL_COMPONENTS ${SKBUILD_SABI_COMPONENT})
execute_process(COMMAND "${Python_EXECUTABLE}" -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# Debian keeps a part of Python's headers there, where a fetched compiler does not look.
add_compile_options(-idirafter/usr/include)
nanobind_add_module(_core STABLE_ABI NB_SUPPRESS_WARNINGS NOMINSIZE bindings.cpp)
target_link_libraries(_core PRIVATE layerscope_core)
# Our SQLite, zlib and C++ library must not meet those that the interpreter has loaded.
target_link_options(_core PRIVATE "LINKER:--exclude-libs,ALL")
install(TARGETS _core DESTINATION layerscope)
install(DIRECTORY "${PROJECT_SOURCE_DIR}/schema" DESTINATION layerscope)
