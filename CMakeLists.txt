cmake_minimum_required(VERSION 3.25)
project(Tilesmith VERSION 0.1.0 LANGUAGES C CXX)

include(cmake/Toolchain.cmake)
include(cmake/Layers.cmake)
enable_testing()

add_subdirectory(compiler)
add_subdirectory(oracle)
add_subdirectory(fuzz)
add_subdirectory(properties)
add_subdirectory(cli)
add_subdirectory(regressions)
add_subdirectory(benchmarks)
