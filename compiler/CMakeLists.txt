# Each layer uses only layers above it.

tilesmith_layer(support)

tilesmith_layer(ir USES support)

tilesmith_layer(arith USES ir)
include(arith/rules/Embed.cmake)

tilesmith_layer(schedule USES arith)

tilesmith_layer(lower USES schedule)

find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
add_library(llvm_headers_and_library INTERFACE)
target_include_directories(llvm_headers_and_library SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(llvm_headers_and_library INTERFACE LLVM)
tilesmith_layer(codegen USES arith LINKS llvm_headers_and_library)
# One translation unit: LLVM's headers cost far more than these files do.
set_target_properties(tilesmith_codegen PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

tilesmith_layer(runtime USES ir LINKS Threads::Threads)

tilesmith_layer(driver USES lower codegen runtime)

find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
tilesmith_layer(graph USES driver LINKS onnx_proto)
# Tests write their models in ONNX's text syntax, whose parser the product does without.
target_link_libraries(graph_test PRIVATE onnx)
