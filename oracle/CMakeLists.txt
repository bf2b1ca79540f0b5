find_library(Z3_LIBRARY z3 REQUIRED)

tilesmith_layer(oracle USES export onnx tune LINKS ${Z3_LIBRARY})
