add_executable(bench-simplify simplify.cpp)
target_link_libraries(bench-simplify PRIVATE tilesmith_arith)

add_executable(bench-oracles oracles.cpp)
target_link_libraries(bench-oracles PRIVATE tilesmith_fuzz)

add_executable(bench-search search.cpp)
target_link_libraries(bench-search PRIVATE tilesmith_fuzz)

add_executable(bench-elementary elementary.cpp)
target_link_libraries(bench-elementary PRIVATE tilesmith_oracle)

add_executable(bench-peak peak.cpp)
target_link_libraries(bench-peak PRIVATE tilesmith_runtime)
target_compile_options(bench-peak PRIVATE -march=native)

add_executable(bench-scaling scaling.cpp)
target_link_libraries(bench-scaling PRIVATE tilesmith_onnx)
add_dependencies(bench-scaling tilesmith)

add_executable(bench-long-sums long_sums.cpp)
target_link_libraries(bench-long-sums PRIVATE tilesmith_fuzz)
