tilesmith_layer(fuzz USES oracle EXCLUDE "/(libfuzzer|bundle/files)/")

find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
target_link_libraries(tilesmith_fuzz PRIVATE onnx_proto)
target_link_libraries(fuzz_test PRIVATE onnx)

# What every bundle holds, as string literals.
foreach(name run.sh runner.cpp)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS bundle/files/${name})
  file(READ bundle/files/${name} text)
  file(CONFIGURE OUTPUT embedded/${name}.inc CONTENT "R\"file(@text@)file\"" @ONLY)
endforeach()
set_source_files_properties(bundle/write.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/embedded)

# Findings record the commit that they were found at.
add_custom_target(commit BYPRODUCTS embedded/commit.inc
  COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DOUTPUT=embedded/commit.inc
          -P ${CMAKE_CURRENT_SOURCE_DIR}/findings/Commit.cmake)
add_dependencies(tilesmith_fuzz commit)
set_source_files_properties(findings/commit.cpp PROPERTIES
  INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/embedded)

# libFuzzer is guided by the compiler's coverage alone, and `tilesmith` must not pay for that. So
# the layers that decide what code is made are built again, with counters, and linked ahead of the
# plain libraries, whose copies of them then go unused.
add_executable(tilesmith-fuzzer libfuzzer/main.cpp)
foreach(layer IN LISTS TILESMITH_DECIDING_LAYERS)
  get_target_property(sources tilesmith_${layer} SOURCES)
  add_library(counted_${layer} OBJECT ${sources})
  compile_by_folder(counted_${layer})
  foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS)
    set_property(TARGET counted_${layer}
                 PROPERTY ${property} $<TARGET_PROPERTY:tilesmith_${layer},${property}>)
  endforeach()
  # Tracing comparisons would triple the time of each case, to guess at bytes that the structured
  # mutators never look at. A table of addresses would be searched after each new case, for nothing.
  target_compile_options(counted_${layer} PRIVATE -fsanitize=fuzzer-no-link
                         -fno-sanitize-coverage=trace-cmp,indirect-calls,stack-depth,pc-table)
  tilesmith_measure(counted_${layer})
  target_link_libraries(tilesmith-fuzzer PRIVATE counted_${layer})
endforeach()

execute_process(
  COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libclang_rt.fuzzer_no_main-${CMAKE_SYSTEM_PROCESSOR}.a
  OUTPUT_VARIABLE libfuzzer OUTPUT_STRIP_TRAILING_WHITESPACE)
target_link_libraries(tilesmith-fuzzer PRIVATE tilesmith_fuzz ${libfuzzer} Threads::Threads)

# A seventh of a case's time goes to the C library's allocator. A sanitizer brings its own.
if(NOT TILESMITH_SANITIZE)
  find_library(MIMALLOC_LIBRARY mimalloc REQUIRED)
  target_link_libraries(tilesmith-fuzzer PRIVATE ${MIMALLOC_LIBRARY})
endif()

# Where `data_folder` looks.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/tilesmith)
foreach(folder adapters corpus)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/tilesmith/${folder} SYMBOLIC)
endforeach()
