# Gives Tilesmith::compiler to a project that takes this one in with FetchContent or
# add_subdirectory. The library has a build of its own, so that project keeps its compiler and flags.
include(ExternalProject)

set(library ${PROJECT_BINARY_DIR}/library/lib/libtilesmith.so.1)
ExternalProject_Add(tilesmith_build
  SOURCE_DIR ${PROJECT_SOURCE_DIR}
  BINARY_DIR ${PROJECT_BINARY_DIR}/library
  CMAKE_ARGS -DTILESMITH_LIBRARY_ONLY=ON -DCMAKE_C_COMPILER=clang-22 -DCMAKE_CXX_COMPILER=clang++-22
             -DCMAKE_CXX_FLAGS_RELEASE=-O2
  BUILD_ALWAYS ON
  BUILD_BYPRODUCTS ${library}
  INSTALL_COMMAND ""
  USES_TERMINAL_BUILD ON)

file(COPY ${PROJECT_SOURCE_DIR}/compiler/tilesmith/compiler.h DESTINATION ${PROJECT_BINARY_DIR}/include/tilesmith)
add_library(Tilesmith::compiler SHARED IMPORTED GLOBAL)
set_target_properties(Tilesmith::compiler PROPERTIES
  IMPORTED_LOCATION ${library} IMPORTED_SONAME libtilesmith.so.1
  INTERFACE_INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/include INTERFACE_COMPILE_FEATURES cxx_std_17)
add_dependencies(Tilesmith::compiler tilesmith_build)
