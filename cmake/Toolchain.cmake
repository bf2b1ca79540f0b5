# Compiler flags and the libraries that more than one folder uses.

option(TILESMITH_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(TILESMITH_COVERAGE "Build with source-based coverage" OFF)

if(NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  set(CMAKE_C_COMPILER clang-22)
  set(CMAKE_CXX_COMPILER clang++-22)
endif()
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
enable_language(C CXX)
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang OR CMAKE_CXX_COMPILER_VERSION VERSION_LESS 22)
  message(FATAL_ERROR "Tilesmith is built with clang++-22, and not with ${CMAKE_CXX_COMPILER}")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# The layers go into shared libraries too.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_program(CCACHE ccache)
if(CCACHE)
  # Relative paths let several checkouts share one cache.
  set(CMAKE_CXX_COMPILER_LAUNCHER
      ${CMAKE_COMMAND} -E env CCACHE_BASEDIR=${PROJECT_SOURCE_DIR} CCACHE_NOHASHDIR=1 ${CCACHE})
endif()

file(RELATIVE_PATH suppressions ${CMAKE_BINARY_DIR} ${CMAKE_CURRENT_LIST_DIR}/warning-suppressions.txt)
add_compile_options(
  -Wall -Wextra -Wshadow -Wimplicit-fallthrough -Werror
  -Wno-missing-designated-field-initializers -Wno-c++26-extensions
  --warning-suppression-mappings=${suppressions}
  # The oracles' error bounds assume that each operation of theirs rounds once.
  -ffp-contract=off)
add_link_options(-fuse-ld=lld)

if(TILESMITH_SANITIZE)
  # JIT code carries no function signatures for -fsanitize=function to read.
  add_compile_options(-fsanitize=address,undefined -fno-sanitize=function -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()
if(TILESMITH_COVERAGE)
  add_link_options(-fprofile-instr-generate -fprofile-continuous)
endif()

find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
if(NOT TILESMITH_LIBRARY_ONLY)
  find_package(GTest REQUIRED)
  include(GoogleTest)
endif()

# In a coverage build, counts the lines and branches of a target that is made of compiler/'s sources.
function(tilesmith_measure target)
  if(TILESMITH_COVERAGE)
    # Processes share the counters, and a lost update would make a branch look taken.
    target_compile_options(${target} PRIVATE -fprofile-instr-generate -fcoverage-mapping
                           -fprofile-continuous -fprofile-update=atomic)
  endif()
endfunction()
