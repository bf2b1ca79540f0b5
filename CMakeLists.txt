cmake_minimum_required(VERSION 3.25)
project(Tilesmith VERSION 0.1.0 LANGUAGES NONE
        DESCRIPTION "A scheduling compiler for tensor programs, with the harness that checks it")

if(NOT PROJECT_IS_TOP_LEVEL)
  include(cmake/Subproject.cmake)
  return()
endif()

option(TILESMITH_LIBRARY_ONLY "Build Tilesmith::compiler, and no command, harness or test" OFF)

include(cmake/Toolchain.cmake)
include(cmake/Layers.cmake)
include(cmake/Portable.cmake)
enable_testing()

add_subdirectory(compiler)
if(NOT TILESMITH_LIBRARY_ONLY)
  add_subdirectory(oracle)
  add_subdirectory(fuzz)
  add_subdirectory(properties)
  add_subdirectory(reports)
  add_subdirectory(cli)
  add_subdirectory(regressions)
  add_subdirectory(benchmarks)
  add_subdirectory(ci/manual)
endif()
include(cmake/Install.cmake)
