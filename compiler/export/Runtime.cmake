# Builds the runtime that exported libraries carry, and embeds it in tilesmith_export: one object
# file for this architecture, one for the other, and one with AddressSanitizer.
block()
  set(sources
      support/cpu.cpp support/error.cpp support/source.cpp ir/array.cpp ir/type.cpp
      runtime/api/dlpack.cpp runtime/api/library.cpp runtime/cpu_runner.cpp runtime/raw_array.cpp
      runtime/thread_pool.cpp runtime/gpu/cuda.cpp runtime/gpu/device_code.cpp
      runtime/gpu/device_runner.cpp runtime/gpu/library.cpp runtime/gpu/nvrtc.cpp
      runtime/gpu/opencl.cpp)

  # A library is the same whichever preset built its compiler.
  get_directory_property(options COMPILE_OPTIONS)
  list(FILTER options EXCLUDE REGEX "sanitize|profile|coverage")
  list(APPEND options -Os -g0 -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections
       -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)

  function(carried_runtime name)
    set(target carried_${name}_runtime)
    add_library(${target} OBJECT ${sources})
    set_target_properties(${target} PROPERTIES
      COMPILE_OPTIONS "${options};${ARGN}" UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
    target_include_directories(${target} PRIVATE
      $<TARGET_PROPERTY:tilesmith_runtime,INTERFACE_INCLUDE_DIRECTORIES>)
    # Without its locales, which a number in a message never needs, libstdc++ adds little.
    target_compile_definitions(${target} PRIVATE FMT_HEADER_ONLY FMT_STATIC_THOUSANDS_SEPARATOR=44)

    set(object ${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}_runtime.o)
    add_custom_command(OUTPUT ${object} DEPENDS ${target} $<TARGET_OBJECTS:${target}>
                       COMMAND ${CMAKE_COMMAND} -E copy $<TARGET_OBJECTS:${target}> ${object})
    embed(${name}_runtime ${object})
  endfunction()

  function(embed name file)
    string(TOUPPER TILESMITH_${name} macro)
    set_property(SOURCE export/embedded.cpp APPEND PROPERTY COMPILE_DEFINITIONS ${macro}="${file}")
    set_property(SOURCE export/embedded.cpp APPEND PROPERTY OBJECT_DEPENDS ${file})
  endfunction()

  embed(public_header ${CMAKE_CURRENT_SOURCE_DIR}/runtime/api/tilesmith.h)
  carried_runtime(host)
  carried_runtime(sanitized -O0 -gline-tables-only -fsanitize=address)
  set_property(TARGET carried_sanitized_runtime PROPERTY EXPORT_COMPILE_COMMANDS OFF)

  if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    set(other --target=aarch64-unknown-linux-gnu)
  else()
    set(other --target=x86_64-pc-linux-gnu)
  endif()
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} ${other} -print-file-name=libstdc++.a
                  OUTPUT_VARIABLE library OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(IS_ABSOLUTE "${library}")
    carried_runtime(cross ${other})
    set_property(TARGET carried_cross_runtime PROPERTY EXPORT_COMPILE_COMMANDS OFF)
  else()
    message(WARNING "There is no libstdc++ for ${other}, so `compile` cannot export for that.")
    file(CONFIGURE OUTPUT embedded/nothing CONTENT "")
    embed(cross_runtime ${CMAKE_CURRENT_BINARY_DIR}/embedded/nothing)
  endif()
endblock()
