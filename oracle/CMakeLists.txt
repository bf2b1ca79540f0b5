find_library(Z3_LIBRARY z3 REQUIRED)

tilesmith_layer(oracle USES export onnx tune LINKS ${Z3_LIBRARY})

# Tests write their models in ONNX's text syntax.
find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
target_link_libraries(oracle_test PRIVATE onnx)
