# libtilesmith.so. It shows only what compiler.h declares, so all else is free to change.
add_library(compiler SHARED $<TARGET_OBJECTS:tilesmith_tilesmith>)
target_link_libraries(compiler PRIVATE tilesmith_export)
target_link_options(compiler PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/symbols.map)
# LLVM and protobuf keep pointers into it, so `dlclose` leaves it mapped.
target_link_options(compiler PRIVATE LINKER:-z,nodelete)
target_compile_features(compiler INTERFACE cxx_std_17)
set_target_properties(compiler PROPERTIES
  OUTPUT_NAME tilesmith SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/symbols.map LINKER_LANGUAGE CXX)
