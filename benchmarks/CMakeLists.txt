add_executable(bench-simplify simplify.cpp)
target_link_libraries(bench-simplify PRIVATE tilesmith_arith)
