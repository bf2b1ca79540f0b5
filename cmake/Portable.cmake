# For the code that leaves this machine: the runtime of exported libraries, and workers.

# Relative to compiler/.
set(portable_runtime
    support/machine/control_groups.cpp support/machine/cpu.cpp support/error.cpp support/machine/huge_pages.cpp
    support/source.cpp ir/array.cpp ir/type.cpp
    support/machine/available_cpus.cpp runtime/cpu_runner.cpp runtime/index_range.cpp
    runtime/formula.cpp runtime/plan_runner.cpp runtime/plan_sizes.cpp
    runtime/guest.cpp runtime/raw_array.cpp runtime/stack.cpp
    runtime/thread_pool.cpp runtime/gpu/cuda.cpp
    runtime/gpu/device_code.cpp runtime/gpu/device_runner.cpp runtime/gpu/library.cpp
    runtime/gpu/nvrtc.cpp runtime/gpu/opencl.cpp)

if(CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  set(other_architecture aarch64)
  set(other_target --target=aarch64-unknown-linux-gnu)
else()
  set(other_architecture x86-64)
  set(other_target --target=x86_64-pc-linux-gnu)
endif()
execute_process(COMMAND ${CMAKE_CXX_COMPILER} ${other_target} -print-file-name=libstdc++.a
                OUTPUT_VARIABLE other_library OUTPUT_STRIP_TRAILING_WHITESPACE)
cmake_path(IS_ABSOLUTE other_library has_other_architecture)
if(NOT has_other_architecture)
  message(WARNING "There is no libstdc++ for ${other_architecture}, so that gets no worker, and "
                  "`compile` cannot export for it.")
endif()

# make_portable(TARGET [OPTION...]): one small translation unit, the same in every preset.
function(make_portable target)
  get_directory_property(options COMPILE_OPTIONS)
  list(FILTER options EXCLUDE REGEX "sanitize|profile|coverage")
  list(APPEND options -Os -g0 -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections
       -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/= ${ARGN})
  set_target_properties(${target} PROPERTIES
    COMPILE_OPTIONS "${options}" UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(${target} PRIVATE
    $<TARGET_PROPERTY:tilesmith_runtime,INTERFACE_INCLUDE_DIRECTORIES>)
  # Without its locales, which a number in a message never needs, libstdc++ adds little.
  target_compile_definitions(${target} PRIVATE FMT_HEADER_ONLY FMT_STATIC_THOUSANDS_SEPARATOR=44)
endfunction()
